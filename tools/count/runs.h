/* SPDX-License-Identifier: MIT */
/* The rows of several runs of a command, each as its mean over the runs that had it. */
#ifndef OPEV_TOOLS_COUNT_RUNS_H
#define OPEV_TOOLS_COUNT_RUNS_H

#include "support/table.h"
#include "tools/count/rows.h"

/* Start with { 0 }. */
struct runs {
	uint64_t count;
	double seconds;
	struct table sums, regions;
	struct arena arena;
};

/* Copies what it needs. A row is known again by its event, region, CPU and thread. */
void runs_add(struct runs *runs, const struct rows *rows);
/* In the order first seen. They borrow from `runs`; release them with rows_free(). */
struct rows runs_means(const struct runs *runs);
void runs_free(struct runs *runs);

#endif
