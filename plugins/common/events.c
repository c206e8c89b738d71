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

/* As in KERNEL_FAULTS:u, which fails for its modifier. */
static bool has_defined_head(struct opev_ctx *ctx, const char *spec)
{
	struct opev_spec *list;
	const bool is_defined =
		opev_spec_parse(spec, 0, &list) == 0 &&
		opev_find_definition(ctx, list->members[0]->head, NULL) != OPEV_LAYER_NONE;

	opev_spec_free(list);
	return is_defined;
}

bool plan_needs_opev(const struct opev_plan *plan, unsigned sources)
{
	const struct opev_event *const event = opev_plan_sole_event(plan);

	return !event || event_is_defined(event) || opev_counter_filter(plan_sole_counter(plan)) ||
	       opev_counter_probe(plan_sole_counter(plan)) ||
	       ((sources | OPEV_SOURCE_BIT(OPEV_SOURCE_LIBPFM)) &
		OPEV_SOURCE_BIT(opev_event_source(event)));
}

bool spec_needs_opev(struct opev_ctx *ctx, const char *spec, unsigned sources)
{
	struct opev_plan *plan;
	const int result = opev_resolve(ctx, spec, &plan);

	if (result < 0)
		return failure_is_in_definition(ctx, result) || has_defined_head(ctx, spec);

	const bool is_opevs = plan_needs_opev(plan, sources) ||
			      (opev_term_flags(plan_sole_term(plan)) & OPEV_TERM_MODES_CHOSEN);

	opev_plan_free(plan);
	return is_opevs;
}

const struct opev_term *plan_sole_term(const struct opev_plan *plan)
{
	return opev_event_term(opev_plan_sole_event(plan), 0);
}

const struct opev_counter *plan_sole_counter(const struct opev_plan *plan)
{
	return opev_term_counter(plan_sole_term(plan), 0);
}

struct perf_event_attr counter_attr(const struct opev_counter *counter)
{
	struct perf_event_attr attr;

	opev_counter_attr(counter, &attr, sizeof(attr));
	return attr;
}
