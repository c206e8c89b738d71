/* SPDX-License-Identifier: MIT */
/* The results of one report, ready to print. */
#ifndef OPEV_TOOLS_COUNT_ROWS_H
#define OPEV_TOOLS_COUNT_ROWS_H

#include "tools/common/cli.h"
#include "tools/common/doubts.h"

#include <opev-collector.h>

/* How a value varied over the repeats. */
struct spread {
	uint64_t repeats; /* that had the row; 0 without --repeat */
	double stddev;	  /* NAN for one repeat, or for no value */
	struct opev_value min, max;
	double elapsed_stddev; /* NAN for one repeat */
};

/* How a region's value was spread over its threads. */
struct balance {
	uint64_t threads;
	double seconds; /* of the calls, added up */
	bool has_extremes;
	struct opev_value least, greatest;
};

/* A result, and what the meter does not know of it. */
struct row {
	/* Its `index` is the event's place in the whole list. It has no `event` if none was opened.
	 */
	struct opev_result result;
	const struct opev_region *region; /* NULL unless the row is for one */
	const char *thread_name;	  /* likewise */
	size_t pass;
	struct spread spread;
	struct balance balance;
};

struct rows {
	struct row *items;
	size_t count;
	struct arena arena; /* for what the rows do not borrow */
	uint64_t repeats;   /* of which the rows are means; 0 without --repeat */
	double time;	    /* seconds from the start of counting to the end of the report */
	double elapsed;	    /* seconds that the report covers */
	int exit_status;    /* of the command, as a shell gives it; 0 until it has ended */
	double max_rss, max_rss_stddev; /* in bytes; likewise */
};

/* What is said of a value, as "  (machine-wide)" in the table and " machine-wide" in brief. */
struct marks {
	const char *words, *tags;
};

static inline const char *row_unit(const struct row *row)
{
	return row->result.event ? opev_event_unit(row->result.event) : "";
}

static inline const char *row_cgroup(const struct row *row)
{
	return row->result.cgroup ? row->result.cgroup->name : NULL;
}

struct marks row_marks(const struct row *row, struct arena *arena);
/* The share of time counted. At two decimals it is 100 only if nothing was scaled. */
double row_percent(const struct row *row);

/* Adds doubts, which may make the value partial. */
void row_doubt(struct row *row, struct arena *arena, const struct opev_doubt *doubts);
void rows_doubt(struct rows *rows, const struct opev_doubt *doubts);

/* A state's episodes from some length to twice that. Start with { 0 }. */
struct bucket {
	unsigned next;
	uint64_t from; /* in nanoseconds */
	struct opev_value count;
};

/* Goes on to the row's next bucket that is not empty. Returns false after the last. */
bool row_next_bucket(const struct row *row, struct bucket *bucket);

/* Adds a row that has no value, for the event at `index`. */
void rows_add_absent(struct rows *rows, size_t index, size_t pass, const char *name,
		     const char *reason);
/* Puts a reason in the place of its value. */
void row_withdraw(struct row *row, const char *reason);
/* Copies what the row borrows from its meter, so that it outlives that. */
void row_keep(struct row *row, struct arena *arena);
void rows_free(struct rows *rows);

#endif
