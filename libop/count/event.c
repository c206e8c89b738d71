/* SPDX-License-Identifier: MIT */
#include "count/event.h"

#include "count/refusal.h"
#include "count/term.h"
#include "resolve/plan.h"
#include "support/attr.h"

static struct opev_refusal refuse_term(struct opev_meter *meter, const struct opev_term *term)
{
	const char *const name = opev_term_name(term);
	const bool machine_wide =
		opev_counter_flags(opev_term_counter(term, 0)) & OPEV_COUNTER_MACHINE_WIDE;

	if (machine_wide && meter_has(meter, OPEV_METER_REGIONS))
		return REFUSAL(IN_REGIONS,
			       "its counter is machine-wide, and cannot follow a region", NULL);
	if (machine_wide && meter_has(meter, OPEV_METER_SAMPLES) && meter->cpus.count == 0)
		return REFUSAL(SAMPLING, "its counter is machine-wide, and cannot follow a task",
			       "use 'opev count'");
	if (!is_share(term))
		return NO_REFUSAL;
	if (opev_term_flags(term) & OPEV_TERM_SNAPSHOT)
		return REFUSAL(
			OTHER,
			arena_printf(&meter->arena, "%s is a level, which has no modes", name),
			"leave the mode out");
	if (opev_term_modes(term) & OPEV_MODE_HYPERVISOR)
		return REFUSAL(OTHER,
			       arena_printf(&meter->arena,
					    "no model sees the hypervisor's share of %s", name),
			       "ask for user mode or kernel mode");
	if (meter_has(meter, OPEV_METER_REGIONS))
		return REFUSAL(IN_REGIONS,
			       "its counter cannot filter by mode, and a region has no estimate",
			       "leave the mode out");
	if (meter_has(meter, OPEV_METER_EXACT))
		return REFUSAL(ESTIMATE,
			       arena_printf(&meter->arena,
					    "the counter behind %s cannot filter by mode, so its "
					    "value would be an estimate",
					    name),
			       "leave the mode out");
	return NO_REFUSAL;
}

static bool is_plain(const struct open_event *event)
{
	return !opev_event_formula(event->planned) && !is_share(opev_event_term(event->planned, 0));
}

static void make_terms(struct opev_meter *meter, struct open_event *event)
{
	for (size_t i = 0; !event->refusal.cause && i < event->count; i++)
		event->refusal = refuse_term(meter, opev_event_term(event->planned, i));
	if (event->refusal.cause)
		return;
	for (size_t i = 0; i < event->count; i++)
		event->terms[i] = term_new(meter, opev_event_term(event->planned, i), &meter->cpus);
	terms_narrow(meter, event->terms, event->count);
	for (size_t i = 0; i < event->count; i++) {
		struct open_term *term = event->terms[i];

		term->braces = opev_plan_is_group(event->plan) && !event->plan->is_weak
				       ? event->plan
				       : NULL;
		term = event->terms[i] = (is_plain(event) ? term_add : term_share)(meter, term);
		if (is_share(opev_event_term(event->planned, i)))
			term->apportioned = term->sliced = true;
		terms_join_clusters(meter, event->terms[0]->cluster, term->cluster);
	}
	/* A weak group is kept together as a formula is: as far as it fits. */
	for (size_t i = 0; event->plan->is_weak && event->count && i < meter->events.count; i++) {
		const struct open_event *const other = &meter->events.items[i];

		if (other->plan == event->plan && other->count && other->terms[0])
			terms_join_clusters(meter, other->terms[0]->cluster,
					    event->terms[0]->cluster);
	}
}

void events_add(struct opev_meter *meter, const struct opev_plan *plan)
{
	const struct opev_event *planned;

	for (size_t i = 0; (planned = opev_plan_event(plan, i)); i++) {
		struct open_event event = { .planned = planned, .plan = plan };

		while (opev_event_term(planned, event.count))
			event.count++;
		event.terms = NEW(meter, struct open_term *, event.count);
		event.values = NEW(meter, struct opev_value, event.count);
		event.errors = NEW(meter, double, event.count);
		if (is_plain(&event))
			make_terms(meter, &event);
		LIST_ADD(&meter->arena, &meter->events, event);
	}
}

void events_complete(struct opev_meter *meter)
{
	for (size_t i = 0; i < meter->events.count; i++)
		if (!is_plain(&meter->events.items[i]))
			make_terms(meter, &meter->events.items[i]);
}

/* A clock counts every mode regardless, but samples only its own. */
static bool lacks_kernel(const struct opev_meter *meter, const struct open_term *term)
{
	return term->user_only.cause &&
	       (meter_has(meter, OPEV_METER_SAMPLES) || !attr_is_clock(&term->counters[0].attr));
}

const struct opev_refusal *event_review(const struct opev_meter *meter, struct open_event *event)
{
	const struct opev_refusal *user_only = NULL;
	/* Without kernel mode it must be exactly what NAME:u would count. */
	bool can_be_user_only = true;

	for (size_t i = 0; !event->refusal.cause && i < event->count; i++) {
		const struct open_term *const term = event->terms[i];

		event->refusal = term->refusal;
		if (lacks_kernel(meter, term))
			user_only = &term->user_only;
		can_be_user_only &=
			lacks_kernel(meter, term) &&
			opev_term_modes(opev_event_term(event->planned, i)) == OPEV_MODE_ALL;
	}
	if (!event->refusal.cause && user_only && !can_be_user_only)
		event->refusal = *user_only;
	return event->refusal.cause ? NULL : user_only;
}
