/* SPDX-License-Identifier: MIT */
/* The values that a read gives. */
#ifndef OPEV_COUNT_RESULTS_H
#define OPEV_COUNT_RESULTS_H

#include "count/meter.h"

/* After opening: makes one for each event, or for each of its sites. */
void results_make(struct opev_meter *meter);
int results_count_refused(const struct opev_meter *meter);

/* Works their values out from the counters' histories. */
void results_update(struct opev_meter *meter);

#endif
