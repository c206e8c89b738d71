/* SPDX-License-Identifier: MIT */
/* What stands in the way of handing a plan to a profiler that only opens counters. */
#include <opev-private.h>

const char *opev_plan_obstacle(const struct opev_plan *plan, unsigned abilities)
{
	const struct opev_event *const event = opev_plan_sole_event(plan);

	if (!event)
		return opev_plan_is_group(plan) ? "it is a group" : "it is a set";
	if (opev_event_formula(event))
		return "it is a formula";

	const struct opev_term *const term = opev_event_term(event, 0);

	if (opev_term_flags(term) & OPEV_TERM_SHARE)
		return "its counter sees every mode, so one mode's share must be estimated";
	if (opev_counter_probe(opev_term_counter(term, 0)))
		return "it is a probe on a function, which only opev's own commands can place";
	if (opev_counter_filter(opev_term_counter(term, 0)) && !(abilities & OPEV_CAN_FILTER))
		return "it has a filter, which cannot be passed on here";
	if (opev_term_counter(term, 1) && !(abilities & OPEV_CAN_SEVERAL_PMUS))
		return "it is the sum of counters on several PMUs";
	if (opev_term_scale(term) != 1 && !(abilities & OPEV_CAN_SCALE))
		return "its count must be multiplied by a scale";
	return NULL;
}
