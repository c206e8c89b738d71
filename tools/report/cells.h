/* SPDX-License-Identifier: MIT */
/* The samples of one row, for only those events that have any there. */
#ifndef OPEV_TOOLS_REPORT_CELLS_H
#define OPEV_TOOLS_REPORT_CELLS_H

#include "tools/report/profile.h"

struct cell {
	size_t column;
	struct tally own;
	struct tally total; /* with callees, where a view counts those */
};

/* Start with { 0 }, and free `items`, which are in the order of their columns. */
struct cells {
	struct cell *items;
	size_t count;
	const struct stack *last_stack; /* so that recursion counts a sample once */
};

/* Stacks must come in the order of their columns, as a selection has them. */
void cells_count(struct cells *cells, const struct stack *stack, bool is_own);
struct cell cells_at(const struct cells *cells, size_t column);
/* For sorting: the one with more events comes first, by the first column in which they differ. */
int cells_compare(const struct cells *left, const struct cells *right, bool by_total);

/* What samples say about the events that happened. */
struct amount {
	uint64_t samples;
	double events; /* scaled up for lost samples, and for time without a counter */
	double step;   /* the events for each sample; 0 if the event has none anywhere */
};

struct amount amount_of(const struct event *event, struct tally tally);

#endif
