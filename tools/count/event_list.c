/* SPDX-License-Identifier: MIT */
#include "tools/count/counting.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static bool are_defaults(const struct event_list *list)
{
	return !list->options->event_lists;
}

/* A set's member has one row, whoever else names it. */
static bool merges(const struct event_list *list, const struct opev_plan *item)
{
	for (struct list_entry *entry = list->items; entry && entry < list->items + list->count;
	     entry++) {
		if ((opev_plan_in_set(item) || entry->may_be_absent) &&
		    strcmp(opev_plan_spec(entry->item), opev_plan_spec(item)) == 0 &&
		    (opev_plan_in_set(item) || !opev_plan_error(item))) {
			entry->may_be_absent &= opev_plan_in_set(item);
			return true;
		}
	}
	return false;
}

static int add_item(struct event_list *list, const struct opev_plan *item, size_t *place)
{
	struct list_entry entry = { .item = item,
				    .first = *place,
				    .may_be_absent = opev_plan_in_set(item) };
	const struct opev_diag *const error = opev_plan_error(item), *warning;
	const bool goes_on = list->options->keep_going || entry.may_be_absent;

	if ((error && are_defaults(list)) || merges(list, item))
		return 0;
	if (error) {
		struct opev_diag diag = *error;

		diag.severity = goes_on ? OPEV_WARNING : diag.severity;
		cli_print_diag(NULL, &diag);
	}
	for (size_t i = 0; !error && (warning = opev_plan_warning(item, i)); i++)
		if (is_news(warning->message))
			cli_print_diag(NULL, warning);
	while (opev_plan_event(item, entry.count))
		entry.count++;
	*place += error ? 1 : entry.count;
	LIST_ADD(NULL, list, entry);
	return error && !goes_on ? -EINVAL : 0;
}

static bool times_a_state(const struct event_list *list)
{
	bool found = false;

	LIST_FOR_EACH(struct list_entry, entry, list)
		for (size_t i = 0; i < entry->count; i++) {
			const struct opev_event *const event = opev_plan_event(entry->item, i);
			const struct opev_state_use use =
				opev_event_formula(event) ? (struct opev_state_use){ 0 }
							  : opev_counter_states(opev_term_counter(
								    opev_event_term(event, 0), 0));

			found |= use.state && !use.counts_edges && !use.during;
		}
	return found;
}

int event_list_resolve(struct event_list *list)
{
	const struct count_options *const options = list->options;
	const char *const defaults[] = {
		target_is_on_cpus(&options->target) ? "cpu-clock" : "task-clock",
		"context-switches,cpu-migrations,page-faults",
		opev_ctx_has_core_pmu(list->ctx) ? "cycles,instructions,branches,branch-misses"
						 : NULL,
		NULL,
	};
	size_t place = 0;
	int result = 0;

	list->passes = 1;
	for (const char *const *text = are_defaults(list) ? defaults : options->event_lists; *text;
	     text++) {
		struct opev_plan *plan;

		opev_resolve_narrowed(list->ctx, *text, NULL,
				      OPEV_RESOLVE_LIST | OPEV_RESOLVE_KEEP_GOING |
					      OPEV_RESOLVE_ABSENT_MEMBERS,
				      &plan);
		LIST_ADD(NULL, &list->plans, cli_must(plan));
		for (size_t i = 0; opev_plan_item(plan, i); i++)
			if (add_item(list, opev_plan_item(plan, i), &place) < 0)
				result = -EINVAL;
	}
	if (result == 0 && options->histogram && !times_a_state(list)) {
		cli_error("--histogram needs a state among the events");
		cli_hint("name the state itself, as in -e BLOCKED");
		return -EINVAL;
	}
	return result;
}

void event_list_add_to(const struct event_list *list, size_t pass, struct opev_meter *meter)
{
	LIST_FOR_EACH(struct list_entry, entry, list)
		if (entry->count && entry->pass == pass)
			target_must(opev_meter_add(meter, entry->item));
}

static const char *reason_of(struct arena *arena, const struct opev_refusal *refusal)
{
	return reason_with_hint(arena, refusal->cause, refusal_hint(refusal));
}

/* The names of all events from that result on that have its cause; NULL if an earlier one has it.
 */
static const char *names_refused(const struct opev_meter *meter, size_t first)
{
	const struct opev_result *const own = opev_meter_result(meter, first), *result;
	const char *names = own->name;
	size_t named = own->index;

	for (size_t i = 0; (result = opev_meter_result(meter, i)); i++) {
		if (!result->refusal || strcmp(result->refusal->cause, own->refusal->cause) != 0)
			continue;
		if (i < first)
			return NULL;
		/* An event has a result for each cgroup. */
		if (result->index != named)
			names = arena_printf(&cli_arena, "%s, %s", names, result->name);
		named = result->index;
	}
	return names;
}

static void print_refusals(const struct event_list *list, const struct opev_meter *meter,
			   bool fatal)
{
	const struct opev_result *result;

	for (size_t i = 0; (result = opev_meter_result(meter, i)); i++) {
		struct opev_result all = *result;

		if (!result->refusal || !(all.name = names_refused(meter, i)))
			continue;
		if (fatal)
			refusal_print(are_defaults(list) ? result : &all, "count");
		else
			cli_warning("cannot count %s: %s", all.name,
				    reason_of(&cli_arena, result->refusal));
		/* What stops the whole default set is one cause. */
		if (are_defaults(list))
			return;
	}
}

static bool may_be_absent(const struct event_list *list, const struct opev_event *event)
{
	LIST_FOR_EACH(struct list_entry, entry, list)
		for (size_t i = 0; i < entry->count; i++)
			if (opev_plan_event(entry->item, i) == event)
				return entry->may_be_absent;
	return false;
}

int event_list_review(const struct event_list *list, const struct opev_meter *meter)
{
	const bool keep_going = list->options->keep_going;
	const struct opev_result *result;
	bool any_open = false, all_open = true;

	for (size_t i = 0; (result = opev_meter_result(meter, i)); i++) {
		/* A region still has its calls and its time. */
		const bool is_open =
			!result->refusal || result->refusal->kind == OPEV_REFUSED_IN_REGIONS;

		any_open |= is_open;
		all_open &= is_open || may_be_absent(list, result->event);
	}

	const bool go_ahead = any_open && (all_open || keep_going || are_defaults(list));

	if (!go_ahead || !are_defaults(list))
		print_refusals(list, meter, !go_ahead);
	if (go_ahead)
		warn_of_user_mode(meter, "counted");
	else if (keep_going || !opev_meter_result(meter, 0))
		cli_error("none of the events can be counted");
	return go_ahead ? 0 : -EINVAL;
}

/* A command that has not started has the rights that opev has. */
static const struct target *stand_in(const struct count_options *options)
{
	static const struct target caller = { .kind = OPEV_TARGET_CALLER };

	return options->target.kind == OPEV_TARGET_CHILD ? &caller : &options->target;
}

struct opev_meter *event_list_try(const struct event_list *list, size_t pass)
{
	struct opev_meter *const meter =
		target_new_meter(stand_in(list->options), list->ctx, list->options->meter_flags);

	if (meter) {
		event_list_add_to(list, pass, meter);
		target_open(meter, 0);
	}
	return meter;
}

int event_list_pack(struct event_list *list)
{
	struct opev_meter *const all = event_list_try(list, 0);
	int result = all ? event_list_review(list, all) : -EINVAL;

	target_close(all);
	if (result < 0)
		return result;

	const struct opev_meter_opts opts =
		target_options(stand_in(list->options), list->options->meter_flags);
	const struct opev_plan **const plans =
		arena_alloc(&cli_arena, list->count * sizeof(void *));
	size_t *const passes = arena_alloc(&cli_arena, list->count * sizeof(*passes));
	size_t count = 0;

	LIST_FOR_EACH(struct list_entry, entry, list)
		if (entry->count)
			plans[count++] = entry->item;
	result = opev_pack(list->ctx, &opts, plans, count, passes);
	if (result < 0) {
		cli_print_diag(NULL, opev_ctx_error(list->ctx));
		return result;
	}
	for (size_t i = list->count; i-- > 0;)
		if (list->items[i].count)
			list->items[i].pass = passes[--count];
	list->passes = (size_t)result;
	return 0;
}

static const char *scaling_hint(const struct count_options *options)
{
	if (options->no_multiplex)
		return NULL;
	return can_run_again(options) ? "--no-multiplex counts them exactly, in several runs; "
					"--dry-run shows how many"
				      : "--dry-run shows which of them fit together, and "
					"--no-multiplex counts a command exactly";
}

void event_list_collect(const struct event_list *list, size_t pass, const struct opev_meter *meter,
			struct rows *rows)
{
	const struct opev_result *result;
	size_t next = 0, before = 0; /* results and events of the meter's that are done with */

	LIST_FOR_EACH(struct list_entry, entry, list) {
		const struct opev_diag *const error = opev_plan_error(entry->item);

		if (entry->pass != pass)
			continue;
		if (error)
			rows_add_absent(
				rows, entry->first, pass, opev_plan_spec(entry->item),
				reason_with_hint(&rows->arena, error->message, error->hint));
		for (; (result = opev_meter_result(meter, next)) &&
		       result->index < before + entry->count;
		     next++) {
			const struct opev_refusal *const refusal = result->refusal;
			struct row row = { .result = *result, .pass = pass };

			if (!list->options->histogram)
				row.result.histogram = NULL;
			row.result.index += entry->first - before;
			if (refusal)
				row.result.value.reason = reason_of(&rows->arena, refusal);
			if (result->value.status != OPEV_NOT_COUNTED && result->value.running < 1)
				row_doubt(&row, &rows->arena,
					  DOUBT("scaled",
						"some events took turns on the PMU, and their "
						"values are scaled up",
						scaling_hint(list->options)));
			/* A default event that this machine lacks is no news. */
			if (!are_defaults(list) || !refusal || refusal->kind != OPEV_REFUSED_ABSENT)
				LIST_ADD(NULL, rows, row);
		}
		before += entry->count;
	}
}

void event_list_free(struct event_list *list)
{
	for (size_t i = 0; i < list->plans.count; i++)
		opev_plan_free(list->plans.items[i]);
	free(list->plans.items);
	free(list->items);
}
