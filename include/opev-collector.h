/* SPDX-License-Identifier: MIT */
/*
 * The other side of <opev-region.h>: a collector chooses the events for the programs that its
 * caller starts, and adds up their regions. A collector serves one thread at a time.
 */
#ifndef OPEV_COLLECTOR_H
#define OPEV_COLLECTOR_H

#include <opev-count.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct opev_collector;

/* One name, over all threads and processes. */
struct opev_region {
	const char *name;
	uint64_t calls;		 /* those that ended, which are all that the values cover */
	uint64_t open;		 /* begins that have had no end, since the start */
	uint64_t unmatched_ends; /* ends that had no begin, since the start */
	const char *reason;	 /* why it has no values, or NULL */
	uint64_t threads;	 /* that ended the calls */
	double thread_seconds;	 /* the calls' durations, added up */
	/* NULL unless there were several threads: the extremes of each of the meter's results. */
	const struct opev_value *least, *greatest;
	int thread; /* -1 unless it is one thread's part */
	const char *thread_name;
};

/**
 * Makes a collector. It holds two descriptors, of which programs inherit one.
 * @param meter Gives the events and makes the results, and must outlive the collector. It has
 *	OPEV_METER_REGIONS, is open on the calling thread, and is never started.
 * @param out Gets the collector, or NULL on failure.
 * @return 0; -EINVAL for any other meter; or a negative errno from making shared memory.
 */
int opev_collector_new(struct opev_meter *meter, struct opev_collector **out);

/** @param collector A collector, or NULL. Programs that still run are not disturbed. */
void opev_collector_free(struct opev_collector *collector);

/* The variable that leads a program to its collector. */
#define OPEV_COLLECTOR_VARIABLE "OPEV_REGIONS"

/** @return The value that OPEV_COLLECTOR_VARIABLE must have when a program starts. */
const char *opev_collector_address(const struct opev_collector *collector);

/**
 * Takes in the calls that have ended since the last read, even in programs that have crashed.
 * @return 0, or -ENOMEM.
 */
int opev_collector_read(struct opev_collector *collector);

/**
 * Takes back the memory of threads that have ended, as a read does. Call it some times a second.
 * @return 0, or -ENOMEM. The regions of the last read are gone.
 */
int opev_collector_tidy(struct opev_collector *collector);

/**
 * Gives one region of the last read, and loads its counts into the meter. Unless it has a reason,
 * opev_meter_result() then has its values, whose `elapsed` is the time for which any thread was in
 * it.
 * @param index From 0, in the order in which the regions were first marked.
 * @return The region, which the next read overwrites, or NULL past the last.
 */
const struct opev_region *opev_collector_select(struct opev_collector *collector, size_t index);

/**
 * Tells of marks that were passed over, such as those with no name.
 * @return A static sentence for each cause that has come up, or NULL past the last.
 */
const char *opev_collector_warning(const struct opev_collector *collector, size_t index);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
