/* SPDX-License-Identifier: MIT */
/* What the kernel's errors mean, and what to change. */
#ifndef OPEV_COUNT_REFUSAL_H
#define OPEV_COUNT_REFUSAL_H

#include "count/meter.h"
#include "count/request.h"

#define REFUSAL(kind, cause, remedy)                                                               \
	((struct opev_refusal){ OPEV_REFUSED_##kind, 0, cause, remedy })
#define NO_REFUSAL ((struct opev_refusal){ 0 })

/* Explains a result of request_open(). It may open other counters to tell causes apart. */
struct opev_refusal refusal_explain(struct opev_meter *meter, const struct request *request,
				    int result);

/* Fills in the counter's attr, and says why it must not be opened, if so. */
struct opev_refusal refusal_of_counter(struct opev_meter *meter, const struct opev_counter *counter,
				       struct perf_event_attr *attr);

/* The config that must lead its group, by a codes: line; or 0. */
uint64_t leader_config_of(const struct opev_counter *counter);

#endif
