/* SPDX-License-Identifier: MIT */
/* Shares a count out among user mode, kernel mode and idle time, slice by slice. */
#ifndef OPEV_ESTIMATE_SPLIT_H
#define OPEV_ESTIMATE_SPLIT_H

#include "support/ids.h"

#include <opev-count.h>

/* The library does without libm. These give the second number if the first is NAN. */
static inline double lesser(double left, double right)
{
	return left < right ? left : right;
}

static inline double greater(double left, double right)
{
	return left > right ? left : right;
}

static inline double clamp(double value, double least, double most)
{
	return lesser(greater(value, least), most);
}

struct by_mode {
	double user, kernel, idle;
	double stolen; /* by a hypervisor: a part of the idle time */
};

void by_mode_add(struct by_mode *sum, const struct by_mode *more, double factor);

/* An estimate's bounds are the extremes of these: which part gets the most that it can. */
enum guess {
	GUESS_BEST,
	GUESS_USER,
	GUESS_KERNEL,
	GUESS_IDLE_THEN_USER,
	GUESS_IDLE_THEN_KERNEL,
	GUESSES
};

static inline bool guess_is_idle(enum guess guess)
{
	return guess >= GUESS_IDLE_THEN_USER;
}

static inline bool guess_is_kernel(enum guess guess)
{
	return guess == GUESS_KERNEL || guess == GUESS_IDLE_THEN_KERNEL;
}

/* What a measure that sees the mode found in one slice. */
struct measure {
	struct by_mode weights; /* in any one unit */
	double evidence;	/* an estimate needs a sum of 1 */
	double samples;		/* behind the weights; 0 if they are not from samples */
	double unsure;		/* the seconds that the samples may have given to the wrong mode */
	bool spoiled;		/* part of the slice went unobserved */
	bool too_soon;		/* the site has not yet run for long enough to be observed */
};

/* Start with { 0 }. */
struct split {
	struct by_mode counts;
	double waiting;	      /* counted in slices in which the measure saw nothing */
	double too_soon;      /* the part of that at sites which could not be observed yet */
	double spoiled;	      /* counted in slices whose measure was spoiled */
	struct by_mode times; /* on CPUs: the ticks of /proc/stat */
	double ran, unsure;   /* on tasks: seconds */
	double evidence;
	double spread; /* the sum over the slices of count * count / samples */
};

void measure_add(struct measure *sum, const struct measure *more);

void split_add_slice(struct split *split, double count, const struct measure *measure);
void split_merge(struct split *sum, const struct split *more);

/* Of the tasks' time. */
double split_unsure_share(const struct split *split);
/* Moves that share to a mode, as far as the ticks of the whole machine allow. */
struct split split_guess(const struct split *split, const struct by_mode *machine,
			 enum guess guess);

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

/* The ticks of those CPUs or, for NULL, of all. */
struct by_mode cpu_times_total(const struct ids *cpus);
double cpu_times_tick_seconds(void);
/* Of the ticks for which they had work to do, from 0 to 1. It is 0 if too few ticks were stolen to
 * tell. */
double cpu_times_stolen_share(const struct by_mode *ticks);

#endif
