/* SPDX-License-Identifier: MIT */
/* The kernel's account of how each CPU spent its time. Reading it wakes no idle CPU. */
#ifndef OPEV_ESTIMATE_CPU_TIMES_H
#define OPEV_ESTIMATE_CPU_TIMES_H

#include "estimate/split.h"
#include "support/ids.h"

#define CPU_TIMES_FILE "/proc/stat"

/* The text of that file, or "". */
const char *cpu_times_read(struct arena *arena);

/*
 * Gives each of `cpus` its measure since the last call, from the text of /proc/stat. `totals` has
 * an entry for each, and carries the account from one call to the next.
 */
void cpu_times_measure(const char *stat, const struct ids *cpus, struct by_mode *totals,
		       struct measure *measures);

/* The ticks for which the CPUs had work to do. A hypervisor stole some of them. */
struct cpu_demand {
	double served, stolen;
};

struct cpu_demand cpu_times_demand(void);
/* From 0 to 1. It is 0 if too few ticks were stolen to tell. */
double cpu_times_stolen_share(struct cpu_demand before, struct cpu_demand after);

#endif
