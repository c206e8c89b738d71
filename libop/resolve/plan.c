/* SPDX-License-Identifier: MIT */
/* The public view of a plan. */
#include "resolve/plan.h"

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
	return event->formula ? formula_evaluate(event->steps, terms, elapsed) : terms[0];
}
