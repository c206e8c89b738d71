/* SPDX-License-Identifier: MIT */
/* What any front end must ask about an event before it is handed over. */
#ifndef OPEV_PLUGINS_COMMON_EVENTS_H
#define OPEV_PLUGINS_COMMON_EVENTS_H

#include <opev-private.h>

/* Whether the event comes from an event file or a suffix rule. */
bool event_is_defined(const struct opev_event *event);

/* Whether opev_resolve() failed with `result` because the name's definition does not work. */
bool failure_is_in_definition(const struct opev_ctx *ctx, int result);

/*
 * Whether a profiler that knows the kernel's names would not know the event: it has a definition, a
 * filter or a probe, or comes from libpfm4 or one of `sources` (OPEV_SOURCE_BIT values).
 */
bool plan_needs_opev(const struct opev_plan *plan, unsigned sources);

/* The same, and also if the spec has a mode, or its definition is bad. */
bool spec_needs_opev(struct opev_ctx *ctx, const char *spec, unsigned sources);

/* Both are for a plan in which opev_plan_obstacle() finds nothing. */
const struct opev_term *plan_sole_term(const struct opev_plan *plan);
const struct opev_counter *plan_sole_counter(const struct opev_plan *plan);

struct perf_event_attr counter_attr(const struct opev_counter *counter);

#endif
