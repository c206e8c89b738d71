/* SPDX-License-Identifier: MIT */
/* What any front end must ask about an event before it is handed over. */
#ifndef OPEV_PLUGINS_COMMON_EVENTS_H
#define OPEV_PLUGINS_COMMON_EVENTS_H

#include <opev.h>

/* Whether the event comes from an event file or a suffix rule. */
bool event_is_defined(const struct opev_event *event);

/* Whether opev_resolve() failed with `result` because the name's definition does not work. */
bool failure_is_in_definition(const struct opev_ctx *ctx, int result);

/* Why no counter's reading is the event's value, as in "it is a formula"; otherwise NULL. */
const char *event_obstacle(const struct opev_event *event);

/* The same, for a front end that shows one counter's reading as it is. */
const char *event_obstacle_to_plain_count(const struct opev_event *event);

/* Whether the core PMU has a hypervisor mode, which an event can take in or leave out. */
bool core_counts_hypervisor(struct opev_ctx *ctx);

const struct opev_counter *event_first_counter(const struct opev_event *event);
struct perf_event_attr counter_attr(const struct opev_counter *counter);

#endif
