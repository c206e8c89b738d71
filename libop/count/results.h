/* SPDX-License-Identifier: MIT */
/* The values that a read gives. */
#ifndef OPEV_COUNT_RESULTS_H
#define OPEV_COUNT_RESULTS_H

#include "count/meter.h"

/* After opening: makes one for each event, or for each of its sites. Returns how many are refused.
 */
int results_make(struct opev_meter *meter);

/* Works their values out from the counters' histories. */
void results_update(struct opev_meter *meter);

#endif
