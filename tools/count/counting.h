/* SPDX-License-Identifier: MIT */
/*
 * A command's runs, one for each pass of each repeat, and the store of their rows. It prints
 * messages, but no results, and several may take turns.
 *
 *	run_prepare()		on ->run, for pass 0
 *	counting_start_run()	and then counting_keep_run(), for as long as that says so
 *	store_means()
 */
#ifndef OPEV_TOOLS_COUNT_COUNTING_H
#define OPEV_TOOLS_COUNT_COUNTING_H

#include "tools/count/run.h"
#include "tools/count/store.h"

/* Start with { 0 }. */
struct counting {
	struct run run; /* the latest */
	struct store store;
	uint64_t ended_runs;
	int first_wait_status;
	int exit_status;	      /* the first that was not 0, as a shell gives it */
	size_t refusals;	      /* that the user has been told of */
	off_t input_start;	      /* of standard input before the first run; -1 for a pipe */
	double least_work, most_work; /* the seconds by which the first repeat's passes compare */
	bool wants_more;
};

/* Ends any run before it. A failure is printed; -ENOEXEC is a command that could not be run. */
int counting_start_run(struct counting *counting);

/* Waits for the run's end, and adds it to the store. Returns whether another should follow. */
bool counting_keep_run(struct counting *counting);

/* Returns the exit status of the last run, or else of the first. */
int counting_close(struct counting *counting);

#endif
