/* SPDX-License-Identifier: MIT */
/*
 * One run of a command, or one stretch of watching a target, which counts one pass. It prints
 * messages, but no results. Call signals_catch() before run_start().
 */
#ifndef OPEV_TOOLS_COUNT_RUN_H
#define OPEV_TOOLS_COUNT_RUN_H

#include "tools/common/workload.h"
#include "tools/count/event_list.h"

/* Kernel threads' are the longest. */
enum { THREAD_NAME_SIZE = 64 };

struct run {
	const struct event_list *list;
	size_t pass;
	struct opev_meter *meter;
	struct opev_collector *collector; /* NULL without --regions */
	struct workload workload;
	struct ids threads; /* those that have rows; one that has ended keeps its last name */
	char (*thread_names)[THREAD_NAME_SIZE];
	bool has_started; /* the delay, if any, is over */
	uint64_t started, read_at, reported_at, next_tick, next_look;
	double seconds; /* that the reports so far cover */
};

/* Is lent the rows of a report. A negative errno ends the intervals. */
typedef int rows_fn(void *user, const struct rows *rows);

/* Makes the meter, which checks the target. Each failure here has had its reason printed. */
int run_prepare(struct run *run, const struct event_list *list, size_t pass);
/* Opens the counters. The command, if any, waits before its exec. */
int run_open(struct run *run);
/* Lets it go. If it cannot be run, run_close() gives 126 or 127. */
int run_start(struct run *run);
/* Waits for the end, and gives `take` the rows: once, or at each interval. */
void run_watch(struct run *run, rows_fn *take, void *user);
/* After the last run: tells of marks that found no partner, or were left out. */
void run_warn_of_regions(const struct run *run);
/* Ends what is left of the command, and returns its exit status. */
int run_close(struct run *run);

#endif
