/* SPDX-License-Identifier: MIT */
/* Asks the kernel what it would take, by opening counters on the caller for a moment. */
#ifndef OPEV_COUNT_TRIAL_H
#define OPEV_COUNT_TRIAL_H

#include "count/meter.h"

/* 0 if the counter opens by itself in user mode, or a negative errno. */
int trial_open(const struct open_counter *counter);

/*
 * Whether the group and one more counter run together. Opening is not proof: the kernel checks a
 * group against an empty PMU, or not at all, and a watchdog may hold a counter.
 */
bool trial_fits(struct opev_meter *meter, const struct group *group, struct open_counter *counter);

#endif
