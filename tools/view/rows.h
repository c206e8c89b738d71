/* SPDX-License-Identifier: MIT */
/* Sums a selection's stacks into the rows of a view, in the order in which they are shown. */
#ifndef OPEV_TOOLS_VIEW_ROWS_H
#define OPEV_TOOLS_VIEW_ROWS_H

#include "tools/view/selection.h"

/* What a row is to its parent. */
enum relation { RELATION_PART, RELATION_CALLER, RELATION_CALLEE };

struct view_row {
	struct cells cells;
	double first_formula; /* its value, if rows are sorted by it; -INFINITY if absent */
	bool has_total;	      /* its callees are counted too */
	LIST_OF(struct view_row *) children;
	/* What a view does not tell apart is zero. */
	struct row_key {
		uint64_t address;
		const struct view_row *parent;
		const struct labels *labels;
		const char *image;
		const struct function *function;
		struct source_line line;
		uint64_t relation; /* enum relation */
	} key;
};

struct view_rows {
	const struct selection *selection;
	struct pool all, labels;
	const struct labels *labels_at_hand; /* for the rows of the stack that is being added */
	struct view_row top;		     /* whose children are the rows that are not indented */
};

/* From the stacks of a range of columns. `rows` must stay in place. */
void rows_build(struct view_rows *rows, const struct selection *selection, size_t first_column,
		size_t end_column);
void view_rows_free(struct view_rows *rows);

#endif
