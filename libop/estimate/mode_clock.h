/* SPDX-License-Identifier: MIT */
/* Finds the mode that tasks are in by interrupting them on a clock. */
#ifndef OPEV_ESTIMATE_MODE_CLOCK_H
#define OPEV_ESTIMATE_MODE_CLOCK_H

#include "count/groups.h"
#include "estimate/split.h"

struct mode_clock;

/* NULL comes with a refusal. */
struct mode_clock *mode_clock_open(struct open_groups *groups, struct opev_refusal *refusal);
void mode_clock_switch(const struct mode_clock *clock, bool on);
void mode_clock_close(struct mode_clock *clock);

/* False for an ordinary user, who gets only the samples that fall in user mode. */
bool mode_clock_sees_kernel(const struct mode_clock *clock);

/* Collects the samples since the last call. */
void mode_clock_next_slice(struct mode_clock *clock);
/* That slice's measure for the thread at `index`, which ran for `ns` in it. */
struct measure mode_clock_measure(const struct mode_clock *clock, size_t index, uint64_t ns);
/* Call once for each thread and slice, after its measures. */
void mode_clock_add_time(struct mode_clock *clock, size_t index, uint64_t ns);
/*
 * After a slice of a running meter: samples less often once enough is known, or more often
 * again; or samples the CPUs, if the tasks are brief.
 */
void mode_clock_choose_pace(struct mode_clock *clock);
/* The next report has none of the samples so far to lean on. */
void mode_clock_next_interval(struct mode_clock *clock, bool is_running);

#endif
