/* SPDX-License-Identifier: MIT */
/*
 * Samples the mode of brief tasks. A task's own clock starts with the task, so it always meets a
 * brief one at the same points of its life. A clock on each CPU runs on regardless.
 */
#ifndef OPEV_ESTIMATE_CPU_CLOCK_H
#define OPEV_ESTIMATE_CPU_CLOCK_H

#include "count/groups.h"

#define NOT_ENDED UINT64_MAX

/* One whose samples are wanted. */
struct known_task {
	uint32_t id;
	uint32_t thread; /* the index of the measured thread that it stems from */
	uint64_t ended;	 /* by the clock of the samples */
};

typedef void cpu_sample_fn(void *user, size_t thread, bool in_user_mode);

struct cpu_clock;

/* NULL if whole CPUs may not be sampled. It starts off. */
struct cpu_clock *cpu_clock_open(struct open_groups *groups, uint64_t period);
void cpu_clock_switch(const struct cpu_clock *clock, bool on);
/* This and the next two take NULL. */
void cpu_clock_close(struct cpu_clock *clock);
/* A task may be told of many times. */
void cpu_clock_tell(struct cpu_clock *clock, struct known_task task);
/* Visits the known tasks' samples, and forgets those that ended. Returns whether any were lost. */
bool cpu_clock_drain(struct cpu_clock *clock, cpu_sample_fn *visit, void *user);

#endif
