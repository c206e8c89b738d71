/* SPDX-License-Identifier: MIT */
/* Shares a count out among user mode, kernel mode and idle time, slice by slice. */
#ifndef OPEV_ESTIMATE_SPLIT_H
#define OPEV_ESTIMATE_SPLIT_H

#include "support/ids.h"

#include <opev-count.h>

struct by_mode {
	double user, kernel, idle;
	double stolen; /* by a hypervisor: a part of the idle time */
};

/* What a measure that sees the mode found in one slice. */
struct measure {
	struct by_mode weights; /* in any one unit */
	double evidence;	/* an estimate needs a sum of 1 */
	double samples;		/* behind the weights; 0 if they are not from samples */
	bool spoiled;		/* part of the slice went unobserved */
	bool too_soon;		/* the site has not yet run for long enough to be observed */
};

/* Start with { 0 }. */
struct split {
	struct by_mode counts;
	double waiting;	 /* counted in slices in which the measure saw nothing */
	double too_soon; /* the part of that at sites which could not be observed yet */
	double spoiled;	 /* counted in slices whose measure was spoiled */
	double busy;	 /* on CPUs: the ticks of /proc/stat that were not idle */
	double evidence;
	double spread; /* the sum over the slices of count * count / samples */
};

void measure_add(struct measure *sum, const struct measure *more);

void split_add_slice(struct split *split, double count, const struct measure *measure);
void split_merge(struct split *sum, const struct split *more);

/* Parts that add up to `whole`; or parts that are not counted, with the reason. */
struct opev_parts split_apply(const struct split *split, struct opev_value whole);

/* The part that enum opev_mode bits select. */
struct opev_value parts_select(const struct opev_parts *parts, unsigned modes);

/* The standard error of a part, as if the samples were independent. NAN if there were none. */
double split_error(const struct split *split, struct opev_value whole, struct opev_value part);

/* ---- The kernel's account of how each CPU spent its time. Reading it wakes no idle CPU. ---- */

#define CPU_TIMES_FILE "/proc/stat"

/* The text of that file, or "". */
const char *cpu_times_read(struct arena *arena);

/*
 * Gives each of `cpus` its measure since the last call, from the text of /proc/stat. `totals` has
 * an entry for each, and carries the account from one call to the next.
 */
void cpu_times_measure(const char *stat, const struct ids *cpus, struct by_mode *totals,
		       struct measure *measures);

/* Of all the CPUs. */
struct by_mode cpu_times_total(void);
/* Of the ticks for which they had work to do, from 0 to 1. It is 0 if too few ticks were stolen to
 * tell. */
double cpu_times_stolen_share(struct by_mode before, struct by_mode after);

#endif
