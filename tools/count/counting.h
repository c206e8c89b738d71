/* SPDX-License-Identifier: MIT */
/*
 * A command's runs, one for each pass of each repeat, and the store of their rows. It prints
 * messages, but no results, and several may take turns.
 *
 *	run_prepare()		on ->run, for pass 0
 *	counting_start_run()	and then counting_keep_run(), for as long as that says so
 *	counting_means()
 */
#ifndef OPEV_TOOLS_COUNT_COUNTING_H
#define OPEV_TOOLS_COUNT_COUNTING_H

#include "support/table.h"
#include "tools/common/workload.h"
#include "tools/count/options.h"
#include "tools/count/rows.h"

/* The events that the user asked for, and the pass of --no-multiplex that counts each. */

/* An event, or a group of them. */
struct list_entry {
	const struct opev_plan *item;
	size_t first, count; /* its events' places in the whole list */
	size_t pass;
	bool may_be_absent; /* only a set asked for it */
};

/* Start with a context and the options. */
struct event_list {
	struct list_entry *items;
	size_t count;
	LIST_OF(struct opev_plan *) plans; /* one for each -e, which lends the items */
	size_t passes;			   /* 1 until it is packed */
	const struct opev_doubt *doubts;   /* of all its rows */
	struct opev_ctx *ctx;
	const struct count_options *options;
};

/* Where these fail, they have printed the reason. Free the list either way. */
int event_list_resolve(struct event_list *list);
/* Gives each entry its pass, and says now what would be refused in any of them. */
int event_list_pack(struct event_list *list);
/* After opening: tells the user what was refused, and fails unless counting should go ahead. */
int event_list_review(const struct event_list *list, const struct opev_meter *meter);

/* Opens a pass as a run would, but with no command. NULL once the reason is printed. */
struct opev_meter *event_list_try(const struct event_list *list, size_t pass);
void event_list_add_to(const struct event_list *list, size_t pass, struct opev_meter *meter);
/* Adds a row for each of the meter's results, and for each entry that did not resolve. */
void event_list_collect(const struct event_list *list, size_t pass, const struct opev_meter *meter,
			struct rows *rows);
void event_list_free(struct event_list *list);

/*
 * One run of a command, or one stretch of watching a target, which counts one pass. It prints
 * messages, but no results. Call signals_catch() before run_start().
 */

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
	bool is_last;	  /* the report in hand */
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
/* After the last run: tells of marks that no row shows. */
void run_warn_of_regions(const struct run *run);
/* Ends what is left of the command, and returns its exit status. */
int run_close(struct run *run);

/*
 * The rows of a command's runs. A repeat counts every event once, in one run for each pass. The
 * store joins the passes, and keeps each row's mean over the repeats that had it.
 */

/* Start with { 0 }. */
struct store {
	struct arena arena;
	struct pool means, regions, cgroup_names;
	uint64_t repeats;    /* that have ended */
	double seconds;	     /* the sum, over those, of a pass's mean length */
	struct rows pending; /* of the repeat under way, whose `time` is that of all its passes */
	size_t passes;	     /* that it has had */
	struct rows latest;  /* of the last repeat that has ended */
	double max_rss, max_rss_squares; /* its mean, as for a row */
};

/* Copies a run's rows. They are in no mean until their repeat ends. */
void store_add_pass(struct store *store, const struct rows *rows);
void store_end_repeat(struct store *store);

/* By region, and then in the order of the list. They borrow from the store. */
struct rows store_means(struct store *store, bool with_spreads);
void store_free(struct store *store);

/* Start with { 0 }. */
struct counting {
	struct run run; /* the latest */
	struct store store;
	uint64_t ended_runs;
	int first_wait_status;
	int exit_status;	      /* the first that was not 0, as a shell gives it */
	size_t refusals;	      /* that the user has been told of */
	double least_work, most_work; /* the seconds by which the first repeat's passes compare */
	const struct opev_doubt *doubts; /* of the runs as a whole */
	bool wants_more;
};

/* Ends any run before it. A failure is printed; -ENOEXEC is a command that could not be run. */
int counting_start_run(struct counting *counting);

/* Waits for the run's end, and adds it to the store. Returns whether another should follow. */
bool counting_keep_run(struct counting *counting);

/* The rows of all repeats that have ended, with all their doubts. They borrow from the store. */
struct rows counting_means(struct counting *counting);

/* Returns the exit status of the last run, or else of the first. */
int counting_close(struct counting *counting);

#endif
