/* SPDX-License-Identifier: MIT */
/* Which counters share a group. */
#ifndef OPEV_COUNT_ARRANGE_H
#define OPEV_COUNT_ARRANGE_H

#include "count/meter.h"

/*
 * Groups the counters of the terms that are not refused. What was typed in braces stays together
 * as far as the kernel allows: one group for each PMU. Operands of a formula do if they fit.
 */
void arrange_groups(struct opev_meter *meter);

#endif
