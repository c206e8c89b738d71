/* SPDX-License-Identifier: MIT */
#include "plugins/common/events.h"

#include <errno.h>

bool event_is_defined(const struct opev_event *event)
{
	return opev_event_is_pseudo(event) || opev_event_source(event) == OPEV_SOURCE_FILE;
}

bool failure_is_in_definition(const struct opev_ctx *ctx, int result)
{
	return result == -ENOLINK || (result != -ENOENT && opev_ctx_error(ctx)->file);
}

const char *event_obstacle(const struct opev_event *event)
{
	if (opev_event_formula(event))
		return "it is a formula";
	if (opev_term_flags(opev_event_term(event, 0)) & OPEV_TERM_SHARE)
		return "its counter sees every mode, so one mode's share must be estimated";
	return NULL;
}

const char *event_obstacle_to_plain_count(const struct opev_event *event)
{
	const char *const obstacle = event_obstacle(event);

	if (obstacle)
		return obstacle;
	if (opev_term_counter(opev_event_term(event, 0), 1))
		return "it is the sum of counters on several PMUs";
	if (opev_term_scale(opev_event_term(event, 0)) != 1)
		return "its count must be multiplied by a scale";
	return NULL;
}

bool core_counts_hypervisor(struct opev_ctx *ctx)
{
	struct opev_plan *plan;

	if (opev_resolve(ctx, "r0:h", &plan) < 0)
		return false;
	opev_plan_free(plan);
	return true;
}

const struct opev_counter *event_first_counter(const struct opev_event *event)
{
	return opev_term_counter(opev_event_term(event, 0), 0);
}

struct perf_event_attr counter_attr(const struct opev_counter *counter)
{
	struct perf_event_attr attr;

	opev_counter_attr(counter, &attr, sizeof(attr));
	return attr;
}
