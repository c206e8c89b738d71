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
	if ((meter->whole || meter_has_cgroups(meter)) && !machine_wide &&
	    (opev_term_flags(term) & OPEV_TERM_SNAPSHOT))
		return REFUSAL(ON_TASKS,
			       "it is a level, which belongs to a CPU and not to a cgroup",
			       "measure whole CPUs");
	if ((meter->whole || meter_has_cgroups(meter)) && machine_wide &&
	    meter_has(meter, OPEV_METER_EXACT) && !(opev_term_flags(term) & OPEV_TERM_SNAPSHOT))
		return REFUSAL(
			OTHER,
			"its counter is machine-wide, so a cgroup's share would be an estimate",
			"allow estimates, or measure whole CPUs");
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

/* A package's counter is opened once, by the whole, and any other by each of its parts. */
static struct open_term *take_term(struct opev_meter *meter, const struct open_event *event,
				   size_t index, size_t operand)
{
	struct open_term *term = event->terms[operand];
	const bool is_whole = meter_has_cgroups(meter) && !meter_has(meter, OPEV_METER_SAMPLES);

	if (meter->whole && term_is_per_package(term))
		return meter->whole->events.items[index].terms[operand];
	if (is_whole && !term_is_per_package(term))
		return term;
	term->cgroup = event->cgroup;
	term->braces =
		opev_plan_is_group(event->plan) && !event->plan->is_weak ? event->plan : NULL;
	term = (is_plain(event) ? term_add : term_share)(meter, term);
	if (is_share(opev_event_term(event->planned, operand)) ||
	    (is_whole && !term_has(term, OPEV_TERM_SNAPSHOT)))
		term->apportioned = term->sliced = true;
	return term;
}

static void make_terms(struct opev_meter *meter, struct open_event *event, size_t index)
{
	for (size_t i = 0; !event->refusal.cause && i < event->count; i++)
		event->refusal = refuse_term(meter, opev_event_term(event->planned, i));
	if (event->refusal.cause)
		return;
	for (size_t i = 0; i < event->count; i++)
		event->terms[i] = term_new(meter, opev_event_term(event->planned, i), &meter->cpus);
	terms_narrow(meter, event->terms, event->count);
	for (size_t i = 0; i < event->count; i++) {
		event->terms[i] = take_term(meter, event, index, i);
		terms_join_clusters(meter, event->terms[0]->cluster, event->terms[i]->cluster);
	}
	/* A weak group is kept together as a formula is: as far as it fits. */
	for (size_t i = 0; event->plan->is_weak && event->count && i < meter->events.count; i++) {
		const struct open_event *const other = &meter->events.items[i];

		if (other->plan == event->plan && other->cgroup == event->cgroup && other->count &&
		    other->terms[0])
			terms_join_clusters(meter, other->terms[0]->cluster,
					    event->terms[0]->cluster);
	}
}

void events_add(struct opev_meter *meter, const struct opev_plan *plan, const struct cgroup *cgroup)
{
	const struct opev_event *planned;

	for (size_t i = 0; (planned = opev_plan_event(plan, i)); i++) {
		struct open_event event = { .planned = planned, .plan = plan, .cgroup = cgroup };

		while (opev_event_term(planned, event.count))
			event.count++;
		event.terms = NEW(meter, struct open_term *, event.count);
		event.values = NEW(meter, struct opev_value, event.count);
		event.errors = NEW(meter, double, event.count);
		if (is_plain(&event))
			make_terms(meter, &event, meter->events.count);
		LIST_ADD(&meter->arena, &meter->events, event);
	}
}

void events_complete(struct opev_meter *meter)
{
	for (size_t i = 0; i < meter->events.count; i++)
		if (!is_plain(&meter->events.items[i]))
			make_terms(meter, &meter->events.items[i], i);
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
