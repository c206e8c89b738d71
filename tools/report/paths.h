/* SPDX-License-Identifier: MIT */
/* Stacks as lists of names, outermost first, in alphabetical order. */
#ifndef OPEV_TOOLS_REPORT_PATHS_H
#define OPEV_TOOLS_REPORT_PATHS_H

#include "support/arena.h"
#include "tools/report/selection.h"

enum label_kind { LABEL_TASK, LABEL_USER, LABEL_KERNEL };

struct label {
	const char *name; /* printable */
	uintptr_t kind;	  /* enum label_kind */
};

struct path {
	struct tally *tallies; /* one for each series */
	size_t depth;
	const struct label *labels[];
};

struct paths {
	size_t series_count;
	bool omits_tasks;
	struct arena tallies;
	struct path **sorted;
	size_t count;
	struct pool strings, labels, known_labels, all;
};

/* A series is an event of some profile. Add each, and then sort. */
struct paths paths_new(size_t series_count);
void paths_add(struct paths *paths, size_t series, const struct selection *selection,
	       size_t column);
void paths_sort(struct paths *paths);
void paths_free(struct paths *paths);

#endif
