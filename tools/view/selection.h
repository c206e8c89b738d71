/* SPDX-License-Identifier: MIT */
/* The events and stacks that a report is about, and the sums of their samples. */
#ifndef OPEV_TOOLS_VIEW_SELECTION_H
#define OPEV_TOOLS_VIEW_SELECTION_H

#include "tools/view/options.h"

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
	double samples; /* of equal weight, that would tell as much: a few long episodes tell little
			 */
	double events;	/* scaled up for lost samples, and for time without a counter */
	double step;	/* the events for each of those; 0 if the event has none anywhere */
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

/* A table of more events would be mostly zeros, and as large as events times rows. */
enum { MOST_EVENTS_ABREAST = 64 };

/* Where in a stack --include-symbols and --exclude-symbols look. */
enum symbol_filter { FILTER_NO_FRAME, FILTER_OWN_FRAME, FILTER_ANY_FRAME };

struct column {
	const struct event *event;
	struct tally selected;
	struct tally whole; /* what 100% stands for */
	LIST_OF(const struct stack *) stacks;
};

struct selection {
	const struct profile *profile;
	const struct view_options *options;
	struct column *columns;
	size_t column_count;
	LIST_OF(const struct formula *) formulas; /* those whose operands all have columns */
	size_t stack_count;
};

/* Reads the inputs, warns of what would mislead, and names the samples. It prints why it fails. */
int view_load(struct profile *profile, const struct view_options *options);
/* One of its steps: checks the call chains and formulas of the events that are shown. */
int view_check(const struct profile *profile, const struct view_options *options);
/* Another, once there are names: points out frame-pointer stacks that mostly stop at once. */
void view_check_depth(const struct profile *profile);

/* The filter for the options' view, other than the flame graph. */
enum symbol_filter selection_filter_of(const struct view_options *options);
struct selection selection_new(const struct profile *profile, const struct view_options *options,
			       enum symbol_filter filter);
/* The same, but it is an error if nothing is selected. Free the selection in either case. */
int selection_make(struct selection *selection, const struct profile *profile,
		   const struct view_options *options, enum symbol_filter filter);
void selection_free(struct selection *selection);

typedef void frame_fn(void *user, const struct stack *stack, size_t frame);

/* Column by column, the frames that count for their functions: with --total, the callers too. */
void selection_visit(const struct selection *selection, frame_fn *visit, void *user);
/* Whether any event has the options' threshold in these cells. */
bool selection_reaches_threshold(const struct selection *selection, const struct cells *cells);
bool selection_allows(const struct view_options *options, const struct function *function);
/* A file's name as the options want it shown. */
const char *selection_file_name(const struct selection *selection, const char *path);

/* What every view says about its samples. These give one line, to be freed. */
char *describe_files(const struct profile *profile);
char *describe_formula(const struct formula *formula);
/* What a column holds and what it lacks. */
char *describe_column(const struct column *column);
/* The part of the time that is shown; NULL for all. */
char *describe_window(const struct selection *selection);
/* What the whole profile lacks; NULL if nothing. */
char *describe_gaps(const struct profile *profile);
/* All such lines, each after `prefix`. */
void describe_selection(FILE *out, const char *prefix, const struct selection *selection);

#endif
