/* SPDX-License-Identifier: MIT */
/* Sums a selection's stacks into the rows of a view, in the order in which they are shown. */
#ifndef OPEV_TOOLS_REPORT_ROWS_H
#define OPEV_TOOLS_REPORT_ROWS_H

#include "tools/report/selection.h"

/* What a row is to its parent. */
enum relation { RELATION_PART, RELATION_CALLER, RELATION_CALLEE };

struct row {
	/* These have a tally for each column. */
	struct tally *own;
	struct tally *total;   /* with callees; only at the top of the view of calls */
	struct tally *running; /* with the rows above; only at the top, if asked for */
	struct row **children;
	size_t child_count;
	const struct stack *last_stack; /* so that recursion counts a sample once */
	/* What a view does not tell apart is zero. */
	struct row_key {
		uint64_t address;
		const struct row *parent;
		const char *application, *image;
		const struct function *function;
		struct source_line line;
		struct scope scope;
		uintptr_t relation; /* enum relation */
	} key;
};

struct rows {
	const struct selection *selection;
	struct pool all;
	struct row top; /* whose children are the rows that are not indented */
};

/* `rows` must stay in place. */
void rows_build(struct rows *rows, const struct selection *selection);
void rows_free(struct rows *rows);

#endif
