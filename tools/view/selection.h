/* SPDX-License-Identifier: MIT */
/* The events and stacks that a report is about. */
#ifndef OPEV_TOOLS_VIEW_SELECTION_H
#define OPEV_TOOLS_VIEW_SELECTION_H

#include "tools/view/cells.h"
#include "tools/view/options.h"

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
/* What the whole profile lacks; NULL if nothing. */
char *describe_gaps(const struct profile *profile);
/* All such lines, each after `prefix`. */
void describe_selection(FILE *out, const char *prefix, const struct selection *selection);

#endif
