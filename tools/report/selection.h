/* SPDX-License-Identifier: MIT */
/* The events and stacks that a report is about. */
#ifndef OPEV_TOOLS_REPORT_SELECTION_H
#define OPEV_TOOLS_REPORT_SELECTION_H

#include "tools/report/cells.h"
#include "tools/report/options.h"

/*
 * A table of more events would be mostly zeros, and its size their number times that of the
 * rows.
 */
enum { MOST_EVENTS_ABREAST = 64 };

/* Where in a stack --include-symbols and --exclude-symbols look. */
enum symbol_filter { FILTER_NO_FRAME, FILTER_OWN_FRAME, FILTER_ANY_FRAME };

struct column {
	const struct event *event;
	struct tally selected;
	struct tally whole; /* what 100% stands for */
	size_t first_stack, stack_count;
};

struct selection {
	const struct profile *profile;
	const struct view_options *options;
	struct column *columns;
	size_t column_count;
	const struct formula **formulas; /* those whose operands all have columns */
	size_t formula_count;
	const struct stack **stacks; /* in the order of their columns */
	size_t stack_count;
};

/* Whether a word of event:LIST is this name or, if allowed, this name less its modifiers. */
bool selection_names_event(const char *pattern, const char *name, bool allows_modifiers);
/* Gives the wanted events their columns. False once the reason is printed. */
bool selection_mark_events(struct profile *profile, const struct view_options *options);
/*
 * Marks the functions that the options name, and warns of names that match none. False if they
 * leave no function.
 */
bool selection_mark_functions(struct profile *profile, const struct view_options *options);
/* Warns of names of images that match none. */
void selection_check_images(const struct profile *profile, const struct view_options *options);

/* The filter for the options' view, other than the flame graph. */
enum symbol_filter selection_filter_of(const struct view_options *options);
struct selection selection_new(const struct profile *profile, const struct view_options *options,
			       enum symbol_filter filter);
void selection_free(struct selection *selection);

/* Whether any event has the options' threshold in these cells. */
bool selection_reaches_threshold(const struct selection *selection, const struct cells *cells);
bool selection_allows(const struct view_options *options, const struct function *function);
/* A file's name as the options want it shown. */
const char *selection_file_name(const struct selection *selection, const char *path);

#endif
