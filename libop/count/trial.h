/* SPDX-License-Identifier: MIT */
/* Asks the kernel what it would take, by opening counters on the caller for a moment. */
#ifndef OPEV_COUNT_TRIAL_H
#define OPEV_COUNT_TRIAL_H

#include "count/groups.h"

#include <string.h>

/* Whether its PMU may run out of counters. */
static inline bool counter_competes(const struct open_counter *counter)
{
	return counter_is_core(counter) || counter->term->machine_wide;
}

static inline bool counters_share_pmu(const struct open_counter *left,
				      const struct open_counter *right)
{
	return strcmp(opev_counter_pmu(left->planned), opev_counter_pmu(right->planned)) == 0;
}

/* 0 if the counter opens by itself in user mode, or a negative errno. */
int trial_open(const struct open_counter *counter);

/*
 * Whether the group and one more counter run together. Opening is not proof: the kernel checks a
 * group against an empty PMU, or not at all, and a watchdog may hold a counter.
 */
bool trial_fits(struct open_groups *groups, const struct open_group *group,
		const struct open_counter *counter);

#endif
