/* SPDX-License-Identifier: MIT */
#include "tools/record/streams.h"

#include "tools/common/cli.h"
#include "tools/perfdata/format.h"
#include "tools/specs.h"

#include <string.h>

/* The first stream that already samples the plan's one event in a cgroup, or NULL. */
static const struct opev_stream *find_twin(const struct streams *streams,
					   const struct opev_plan *plan, size_t cgroup)
{
	const struct opev_event *const event = opev_plan_sole_event(plan);

	FOR_EACH_EVENT(first, opev_meter_stream(streams->meter, 0))
		if (event && !first->is_grouped &&
		    first->cgroup == opev_meter_cgroup(streams->meter, cgroup) &&
		    strcmp(opev_event_name_without_count(event),
			   opev_event_name_without_count(first->event)) == 0 &&
		    opev_event_period(event) == opev_event_period(first->event) &&
		    opev_counter_same(first->counter,
				      opev_term_counter(opev_event_term(event, 0), 0)))
			return first;
	return NULL;
}

static void add_once(const struct streams *streams, const struct opev_plan *plan)
{
	if (!find_twin(streams, plan, 0))
		target_must(opev_meter_add(streams->meter, plan));
}

/* A formula has a column for each cgroup, or else one. */
static size_t count_columns(const struct streams *streams)
{
	size_t count = 1;

	while (opev_meter_cgroup(streams->meter, count))
		count++;
	return count;
}

static int check_formula(const struct streams *streams, const struct opev_plan *plan,
			 const struct opev_event *event)
{
	const char *const name = opev_event_name(event);

	if (event != opev_plan_sole_event(plan))
		cli_error("cannot sample %s in a group: a formula's operands are sampled apart",
			  name);
	else if (!opev_event_term(event, 0))
		cli_error("cannot sample %s: the formula has no events", name);
	else if (opev_event_term(event, PERFDATA_MAX_OPERANDS))
		cli_error("cannot sample %s: it has more than %d events", name,
			  PERFDATA_MAX_OPERANDS);
	else if (streams->formulas.count + count_columns(streams) > PERFDATA_MAX_FORMULAS)
		cli_error("cannot sample %s: a profile holds at most %d formulas", name,
			  PERFDATA_MAX_FORMULAS);
	else
		return 0;
	return -EINVAL;
}

static void add_formula(struct streams *streams, const struct opev_event *event)
{
	const size_t first = streams->plans.count;

	for (size_t i = 0; opev_event_term(event, i); i++) {
		struct opev_plan *operand;

		target_must(opev_event_operand(event, i, &operand));
		LIST_ADD(&cli_arena, &streams->plans, operand);
		add_once(streams, operand);
	}
	for (size_t column = 0, count = count_columns(streams); column < count; column++) {
		struct sampled_formula formula = { .event = event };

		for (size_t i = first; i < streams->plans.count; i++)
			LIST_ADD(&cli_arena, &formula.operands,
				 find_twin(streams, streams->plans.items[i], column));
		LIST_ADD(&cli_arena, &streams->formulas, formula);
	}
}

static int add_item(struct streams *streams, const struct opev_plan *item)
{
	const struct opev_event *event;

	if (opev_plan_error(item)) {
		cli_print_diag(NULL, opev_plan_error(item));
		return -EINVAL;
	}
	for (size_t i = 0; i < streams->specs.count; i++)
		if (strcmp(streams->specs.items[i], opev_plan_spec(item)) == 0)
			return 0;
	LIST_ADD(&cli_arena, &streams->specs, opev_plan_spec(item));
	cli_print_warnings(item);
	for (size_t i = 0; (event = opev_plan_event(item, i)); i++) {
		if (!opev_event_formula(event))
			continue;
		if (check_formula(streams, item, event) < 0)
			return -EINVAL;
		add_formula(streams, event);
		return 0;
	}
	add_once(streams, item);
	return 0;
}

int streams_make(struct streams *streams, struct opev_ctx *ctx, const char *const *lists,
		 struct record_options *options)
{
	int result = 0;

	streams->meter = target_new_meter(&options->target, ctx, OPEV_METER_SAMPLES);
	if (!streams->meter)
		return -EINVAL;
	for (; *lists; lists++) {
		struct opev_plan *const plan =
			resolve_list(ctx, *lists, OPEV_RESOLVE_SAMPLING | OPEV_RESOLVE_FORMULAS);

		LIST_ADD(&cli_arena, &streams->plans, plan);
		for (size_t i = 0; opev_plan_item(plan, i); i++)
			if (add_item(streams, opev_plan_item(plan, i)) < 0)
				result = -EINVAL;
	}
	streams->first = streams->tasks = opev_meter_stream(streams->meter, 0);
	while (streams->tasks->next)
		streams->tasks = streams->tasks->next;
	FOR_EACH_EVENT(first, streams->first)
		if (opev_counter_states(first->counter).state)
			record_options_take_stacks(options);
	return attrs_choose(streams->first, options) < 0 ? -EINVAL : result;
}

const struct opev_result *streams_open(struct streams *streams, pid_t child)
{
	const struct opev_result *result;

	target_open(streams->meter, child);
	for (size_t i = 0; (result = opev_meter_result(streams->meter, i)); i++)
		if (result->refusal)
			break;
	return result;
}

static const char *add_cgroup(const struct streams *streams, const struct opev_stream *stream,
			      const char *name)
{
	return opev_meter_cgroup(streams->meter, 1)
		       ? arena_printf(&cli_arena, "%s@%s", name, stream->cgroup->name)
		       : name;
}

/* With all of its operands kept to user mode, a formula is that of user mode; with some, wrong. */
static int name_formula(const struct streams *streams, struct sampled_formula *formula)
{
	const struct opev_result *narrowed = NULL;
	size_t count = 0;

	for (size_t i = 0; i < formula->operands.count; i++) {
		const struct opev_result *const operand =
			opev_meter_result(streams->meter, formula->operands.items[i]->index);

		narrowed = operand->user_only ? operand : narrowed;
		count += operand->user_only != NULL;
	}
	formula->name = add_cgroup(streams, formula->operands.items[0],
				   arena_printf(&cli_arena, "%s%s",
						opev_event_name_without_count(formula->event),
						narrowed ? ":u" : ""));
	if (!narrowed || count == formula->operands.count)
		return 0;
	cli_error("cannot sample %s: it needs %s in kernel mode too, but %s",
		  opev_event_name(formula->event), opev_event_name(narrowed->event),
		  narrowed->user_only->cause);
	if (refusal_hint(narrowed->user_only))
		cli_hint("%s", refusal_hint(narrowed->user_only));
	return -EACCES;
}

/* A name loses its COUNT, unless another event would then have the same one. */
int streams_name(struct streams *streams)
{
	const char **const brief =
		arena_alloc(&cli_arena, (streams->tasks->number + 1) * sizeof(*brief));
	int result = 0;

	/* A result's name is its event's and, if it was kept to user mode, a modifier. */
	for (struct opev_stream *stream = streams->first; stream->event; stream = stream->next) {
		stream->name = opev_meter_result(streams->meter, stream->index)->name;
		brief[stream->number] = arena_printf(
			&cli_arena, "%s%s", opev_event_name_without_count(stream->event),
			stream->name + strlen(opev_event_name(stream->event)));
	}
	for (struct opev_stream *stream = streams->first; stream->event; stream = stream->next) {
		const char *name = brief[stream->number];

		FOR_EACH_EVENT(other, streams->first)
			if (other->event != stream->event &&
			    strcmp(brief[other->number], brief[stream->number]) == 0)
				name = stream->name;
		stream->name = add_cgroup(streams, stream, name);
	}
	for (size_t i = 0; result == 0 && i < streams->formulas.count; i++)
		result = name_formula(streams, &streams->formulas.items[i]);
	return result;
}

void streams_describe(const struct streams *streams)
{
	enum { KIB = 1024 };

	for (const struct opev_stream *stream = streams->first; stream->event;
	     stream = stream->next) {
		const struct perf_event_attr *const attr = stream->attr;
		struct ids cpus = { 0 };

		for (size_t i = 0; i < stream->cpu_count; i++)
			ids_add(&cli_arena, &cpus, stream->cpus[i]);
		fprintf(stderr,
			"opev: %s: pmu %s, type %u, config 0x%llx, %s %llu, on CPUs %s with %zu "
			"KiB each\n",
			stream->name, opev_counter_pmu(stream->counter), attr->type,
			(unsigned long long)attr->config, attr->freq ? "frequency" : "period",
			(unsigned long long)attr->sample_period, ids_format(&cli_arena, &cpus),
			stream->ring_bytes / KIB);
	}
}

void streams_free(struct streams *streams)
{
	target_close(streams->meter);
	for (size_t i = streams->plans.count; i-- > 0;)
		opev_plan_free(streams->plans.items[i]);
	*streams = (struct streams){ 0 };
}
