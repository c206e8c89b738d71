/* SPDX-License-Identifier: MIT */
/* What the kernel's errors mean, and what to change. */
#ifndef OPEV_COUNT_REFUSAL_H
#define OPEV_COUNT_REFUSAL_H

#include "count/groups.h"

/* Explains a result of request_open(). It may open other counters to tell causes apart. */
struct opev_refusal refusal_explain(struct open_groups *groups, const struct open_request *request,
				    int result);

/* The part of that for a filter, a probe or a breakpoint. It has no cause for other errors. */
struct opev_refusal traced_explain(struct open_groups *groups, const struct open_request *request,
				   int error);

/* Fills in the counter's attr, and says why it must not be opened, if so. */
struct opev_refusal refusal_of_counter(struct open_groups *groups,
				       const struct opev_counter *counter,
				       struct perf_event_attr *attr);

/* The config that must lead its group, by a codes: line; or 0. */
uint64_t leader_config_of(const struct opev_counter *counter);

#endif
