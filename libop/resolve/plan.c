/* SPDX-License-Identifier: MIT */
/* The public view of a plan. */
#include "resolve/plan.h"
#include "base/memstream.h"
#include "host/probe.h"
#include "support/attr.h"
#include "support/file.h"
#include "support/sized.h"

#include <opev-private-meter.h>

void opev_plan_free(struct opev_plan *plan)
{
	if (plan)
		arena_release(&plan->arena);
}

const struct opev_plan *opev_plan_item(const struct opev_plan *plan, size_t index)
{
	if (!plan->items.count)
		return index == 0 ? plan : NULL;
	return index < plan->items.count ? &plan->items.items[index] : NULL;
}

const char *opev_plan_spec(const struct opev_plan *item)
{
	return item->spec;
}

const struct opev_diag *opev_plan_error(const struct opev_plan *item)
{
	return item->error;
}

size_t opev_plan_count(const struct opev_plan *plan)
{
	size_t count = 0;

	LIST_FOR_EACH(struct opev_event, event, &plan->events)
		LIST_FOR_EACH(struct opev_term, term, &event->terms)
			count += term->counters.count;
	return count;
}

int opev_plan_attr(const struct opev_plan *plan, size_t index, struct perf_event_attr *attr,
		   size_t attr_size)
{
	LIST_FOR_EACH(struct opev_event, event, &plan->events)
		LIST_FOR_EACH(struct opev_term, term, &event->terms) {
			if (index >= term->counters.count)
				index -= term->counters.count;
			else if (event->formula || (term->flags & OPEV_TERM_SHARE))
				return -ENOTSUP;
			else
				return opev_counter_attr(&term->counters.items[index], attr,
							 attr_size);
		}
	return -ERANGE;
}

const struct opev_diag *opev_plan_warning(const struct opev_plan *plan, size_t index)
{
	return index < plan->warnings.count ? plan->warnings.items[index] : NULL;
}

const struct opev_event *opev_plan_event(const struct opev_plan *plan, size_t index)
{
	return index < plan->events.count ? &plan->events.items[index] : NULL;
}

const struct opev_term *opev_event_term(const struct opev_event *event, size_t index)
{
	return index < event->terms.count ? &event->terms.items[index] : NULL;
}

const struct opev_counter *opev_term_counter(const struct opev_term *term, size_t index)
{
	return index < term->counters.count ? &term->counters.items[index] : NULL;
}

bool opev_plan_is_group(const struct opev_plan *plan)
{
	return plan->is_group;
}

bool opev_plan_in_set(const struct opev_plan *item)
{
	return item->in_set;
}

const struct opev_event *opev_plan_sole_event(const struct opev_plan *plan)
{
	return plan->is_group || plan->items.count ? NULL : opev_plan_event(plan, 0);
}

const char *opev_event_name(const struct opev_event *event)
{
	return event->name;
}

const char *opev_event_name_without_count(const struct opev_event *event)
{
	return event->name_without_count;
}

const char *opev_event_unit(const struct opev_event *event)
{
	return event->unit;
}

const char *opev_event_description(const struct opev_event *event)
{
	return event->description;
}

bool opev_event_should_rise(const struct opev_event *event)
{
	return event->should_rise;
}

const char *opev_event_approximation(const struct opev_event *event)
{
	return event->approximation;
}

enum opev_source opev_event_source(const struct opev_event *event)
{
	return event->source;
}

bool opev_event_is_pseudo(const struct opev_event *event)
{
	return event->is_pseudo;
}

const char *opev_event_formula(const struct opev_event *event)
{
	return event->formula;
}

uint64_t opev_event_period(const struct opev_event *event)
{
	return event->period;
}

uint64_t opev_event_min_period(const struct opev_event *event)
{
	return event->min_period;
}

const char *opev_term_name(const struct opev_term *term)
{
	return term->name;
}

unsigned opev_term_modes(const struct opev_term *term)
{
	return term->modes;
}

unsigned opev_term_flags(const struct opev_term *term)
{
	return term->flags;
}

double opev_term_scale(const struct opev_term *term)
{
	return term->scale;
}

struct opev_value opev_event_value(const struct opev_event *event, const struct opev_value *terms,
				   double elapsed)
{
	return event->formula ? formula_evaluate(event->steps, terms, elapsed, NULL) : terms[0];
}

int opev_counter_attr(const struct opev_counter *counter, struct perf_event_attr *attr,
		      size_t attr_size)
{
	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > UINT32_MAX ||
	    !copy_sized(attr, attr_size, &counter->attr, sizeof(counter->attr)))
		return -EINVAL;
	attr->size = (uint32_t)attr_size;
	return counter->filter || counter->native.probe || counter_state_obstacle(counter)
		       ? -ENOTSUP
		       : 0;
}

const char *opev_counter_filter(const struct opev_counter *counter)
{
	return counter->filter;
}

const char *opev_counter_probe(const struct opev_counter *counter)
{
	return counter->native.probe;
}

static bool are_same(const char *left, const char *right)
{
	return left && right ? strcmp(left, right) == 0 : left == right;
}

bool opev_counter_same(const struct opev_counter *left, const struct opev_counter *right)
{
	/* Every byte of an attr is cleared before it is filled in. */
	const void *const left_attr = &left->attr, *const right_attr = &right->attr;

	return memcmp(left_attr, right_attr, sizeof(left->attr)) == 0 &&
	       left->flags == right->flags && left->counts_edges == right->counts_edges &&
	       states_are_same(left->state, right->state) &&
	       states_are_same(left->during, right->during) &&
	       are_same(left->filter, right->filter) &&
	       probe_same(left->native.target, right->native.target);
}

bool terms_count_alike(const struct opev_term *left, const struct opev_term *right)
{
	if (left->counters.count != right->counters.count || left->modes != right->modes ||
	    left->scale != right->scale)
		return false;
	for (size_t i = 0; i < left->counters.count; i++)
		if (!opev_counter_same(&left->counters.items[i], &right->counters.items[i]))
			return false;
	return true;
}

bool opev_event_same(const struct opev_event *left, const struct opev_event *right)
{
	bool is_same =
		are_same(left->formula, right->formula) && left->terms.count == right->terms.count;

	for (size_t i = 0; is_same && i < left->terms.count; i++)
		is_same = terms_count_alike(&left->terms.items[i], &right->terms.items[i]);
	return is_same;
}

bool opev_event_adds_up(const struct opev_event *event)
{
	LIST_FOR_EACH(struct opev_term, term, &event->terms)
		if (term->flags & OPEV_TERM_SNAPSHOT)
			return false;
	return !event->formula || (event->terms.count && formula_is_sum(event->steps));
}

const char *opev_counter_pmu(const struct opev_counter *counter)
{
	if (counter->pmu)
		return counter->pmu->name;
	if (counter->attr.type == PERF_TYPE_BREAKPOINT)
		return "breakpoint";
	return counter->attr.type == PERF_TYPE_SOFTWARE ? "software" : "tracepoint";
}

const char *opev_counter_cpus(const struct opev_counter *counter)
{
	return counter->pmu ? counter->pmu->cpus : NULL;
}

unsigned opev_counter_flags(const struct opev_counter *counter)
{
	return counter->flags;
}

bool opev_counter_tracepoint(const struct opev_counter *counter, const char **system,
			     const char **name)
{
	if (!counter->native.system)
		return false;
	*system = counter->native.system;
	*name = counter->native.name + strlen(*system) + 1;
	return true;
}

const struct builtin *counter_generic(const struct opev_counter *counter)
{
	if (!attr_is_generic(&counter->attr))
		return NULL;
	return builtin_by_code(counter->attr.type, counter->attr.config & PERF_HW_EVENT_MASK);
}

bool counter_native_config(const struct opev_counter *counter, uint64_t config[CONFIG_WORDS])
{
	const struct builtin *const generic = counter_generic(counter);
	struct arena scratch = { 0 };
	struct place from;

	config[0] = counter->attr.config;
	config[1] = counter->attr.config1;
	config[2] = counter->attr.config2;

	const bool is_known = !generic || find_generic_code(counter->ctx, counter->core, &scratch,
							    generic, config, &from);

	arena_release(&scratch);
	return is_known;
}

void opev_counter_want_user_reads(const struct opev_counter *counter, struct perf_event_attr *attr)
{
	uint64_t config[CONFIG_WORDS] = { attr->config, attr->config1, attr->config2 };

	if (file_read_number("/proc/sys/kernel/perf_user_access", 0) != 1 ||
	    load_fields(counter->ctx, counter->core, counter->pmu) < 0)
		return;

	const struct field *const field = find_field(counter->pmu, span_of("rdpmc"));

	if (field)
		bits_put(field->bits, config, 1);
	attr->config1 = config[1];
}

int opev_counter_field(const struct opev_counter *counter, const char *field, uint64_t *value)
{
	uint64_t config[CONFIG_WORDS];
	const int result = load_fields(counter->ctx, counter->core, counter->pmu);

	if (result < 0)
		return result;

	const struct field *const found = find_field(counter->pmu, span_of(field));

	if (!found || !counter_native_config(counter, config))
		return -ENOENT;
	*value = bits_get(found->bits, config);
	return 0;
}

int opev_event_operand(const struct opev_event *event, size_t index, struct opev_plan **out)
{
	*out = NULL;
	if (index >= event->terms.count)
		return -ERANGE;

	struct arena arena = { 0 };
	struct opev_term *const term = &event->terms.items[index];
	struct opev_plan *const plan = arena_alloc(&arena, sizeof(*plan));
	struct opev_event *const operand = arena_alloc(&arena, sizeof(*operand));

	if (!plan || !operand) {
		arena_release(&arena);
		return -ENOMEM;
	}
	*operand = (struct opev_event){
		.name = term->name,
		.name_without_count = term->name,
		.unit = "",
		.description = "",
		.terms = { term, 1 },
		.period =
			event->period ? event->period : term->counters.items[0].attr.sample_period,
		.min_period = event->min_period,
		.source = term->counters.items[0].native.source,
	};
	*plan = (struct opev_plan){ .arena = arena, .events = { operand, 1 } };
	*out = plan;
	return 0;
}

int opev_formula_save(const struct opev_event *event, char **out)
{
	size_t size;

	*out = NULL;
	if (!event->formula)
		return -EINVAL;

	FILE *const text = open_memstream(out, &size);

	if (!text)
		return -ENOMEM;
	LIST_FOR_EACH(struct step, step, &event->steps) {
		const double scale =
			step->kind == STEP_OPERAND ? event->terms.items[step->term].scale : 1;

		step_save(text, *step);
		if (scale != 1) {
			step_save(text, (struct step){ .kind = STEP_CONSTANT, .constant = scale });
			step_save(text, (struct step){ .kind = STEP_MULTIPLY });
		}
	}

	return text_close(text, ferror(text) ? -ENOMEM : 0, out);
}
