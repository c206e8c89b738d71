/* SPDX-License-Identifier: MIT */
/* The values of one report, ready to print. */
#ifndef OPEV_TOOLS_COUNT_ROWS_H
#define OPEV_TOOLS_COUNT_ROWS_H

#include "tools/count/request.h"

#include <opev-collector.h>

/* How a value varied over the runs of --repeat. */
struct spread {
	uint64_t runs; /* 0 without --repeat */
	double stddev; /* NAN for one run, or for no value */
	struct opev_value min, max;
};

struct row {
	const char *event, *unit;
	struct opev_value value;
	double error;			  /* its standard error, or NAN */
	double elapsed;			  /* seconds that the value covers */
	int cpu, thread;		  /* -1 unless the row is for one */
	const struct opev_region *region; /* NULL unless the row is for one */
	const char *cgroup, *thread_name; /* likewise */
	const char *model;		  /* NULL unless the value is an estimate */
	const char *only_cpus;		  /* NULL unless some of the target's CPUs lack the event */
	bool machine_wide, cgroup_is_removed;
	bool adds_up;	/* from one interval to the next: it is no formula and no level */
	bool has_parts; /* an estimate that is not a formula */
	struct opev_parts parts;
	struct spread spread;
	const struct request *request;
};

struct rows {
	struct row *items;
	size_t count;
	struct arena texts;
	uint64_t runs;	/* of which the rows are means; 0 without --repeat */
	double time;	/* seconds from the start of counting to the end of the report */
	double elapsed; /* seconds that the report covers */
};

/* Adds a row for each of the meter's results, and for each request that did not resolve. */
void rows_collect(struct rows *rows, const struct requests *requests,
		  const struct opev_meter *meter);
/* Adds one that has no value. */
void rows_add_absent(struct rows *rows, const struct request *request, const char *name,
		     const char *reason);
/* Puts a reason in the place of its value. */
void row_withdraw(struct row *row, const char *reason);
/* Copies the texts that the row borrows, so that it outlives its meter. */
void row_keep_texts(struct row *row, struct arena *arena);
void rows_free(struct rows *rows);

#endif
