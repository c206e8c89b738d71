/* SPDX-License-Identifier: MIT */
/* The rows of the runs of --no-multiplex, each of which counts some of the requests. */
#ifndef OPEV_TOOLS_COUNT_PASSES_H
#define OPEV_TOOLS_COUNT_PASSES_H

#include "support/table.h"
#include "tools/count/rows.h"

/* Start with { 0 }. */
struct passes {
	struct rows rows;
	struct table regions;
	size_t done, region_count;
	double seconds, least_work, most_work;
};

/* Copies a pass's rows. `work` is the seconds by which the passes are compared. */
void passes_add(struct passes *passes, const struct rows *rows, double work);

/*
 * Hands over all the rows, in the order of the requests, and leaves `passes` empty. The requests of
 * a pass that was not added are not counted.
 */
struct rows passes_join(struct passes *passes, const struct requests *requests);

/* Says how far apart the passes' work was. `work` is its name, as in "CPU time". */
void passes_show_drift(const struct passes *passes, const char *work);

#endif
