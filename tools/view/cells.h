/* SPDX-License-Identifier: MIT */
/* Sums of samples, and what they say of events and formulas. */
#ifndef OPEV_TOOLS_VIEW_CELLS_H
#define OPEV_TOOLS_VIEW_CELLS_H

#include "tools/profile/profile.h"

/* The samples of one row, for only those events that have any there. */
struct cell {
	size_t column;
	struct tally own;
	struct tally total; /* with callees, where a view counts those */
};

/* Start with { 0 }. They are in the order of their columns. */
struct cells {
	struct cell *items;
	size_t count;
	const struct stack *last_stack; /* so that recursion counts a sample once */
};

/* Stacks must come in the order of their columns, as in a selection. `arena` is LIST_ADD's. */
void cells_count(struct arena *arena, struct cells *cells, const struct stack *stack, bool is_own);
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

/* A formula's value for some of the samples, and how far it can be trusted. */
struct derived {
	double value, error; /* the standard error; both are NAN if there is a reason */
	const char *reason;  /* why it is absent, or NULL */
	uint64_t samples;    /* of all operands */
};

/* From a tally for each operand. */
struct derived derive(const struct profile *profile, const struct formula *formula,
		      const struct tally *tallies);
struct derived derive_from_cells(const struct profile *profile, const struct formula *formula,
				 const struct cells *cells, bool by_total);

enum { DERIVED_TEXT_SIZE = 32 };

/* The value has as many decimals as its error warrants. An absent one is "-" and "". */
struct derived_text {
	char value[DERIVED_TEXT_SIZE], error[DERIVED_TEXT_SIZE];
};

struct derived_text derived_text(struct derived derived);

#endif
