/* SPDX-License-Identifier: MIT */
/* Why the kernel refuses a filter, a probe or a breakpoint. */
#ifndef OPEV_COUNT_TRACED_H
#define OPEV_COUNT_TRACED_H

#include "count/meter.h"
#include "count/request.h"

/* A refusal with no cause if the error is not particular to those. */
struct opev_refusal traced_explain(struct opev_meter *meter, const struct request *request,
				   int error);

#endif
