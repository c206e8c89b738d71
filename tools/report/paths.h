/* SPDX-License-Identifier: MIT */
/* One event's stacks as lists of names, outermost first, in alphabetical order. */
#ifndef OPEV_TOOLS_REPORT_PATHS_H
#define OPEV_TOOLS_REPORT_PATHS_H

#include "tools/report/selection.h"

enum label_kind { LABEL_TASK, LABEL_USER, LABEL_KERNEL };

struct label {
	const char *name; /* printable */
	uintptr_t kind;	  /* enum label_kind */
};

struct path {
	struct tally tally;
	size_t depth;
	const struct label *labels[];
};

struct paths {
	struct path **sorted;
	size_t count;
	struct pool strings, labels, known_labels, all;
};

struct paths paths_new(const struct selection *selection, size_t column);
void paths_free(struct paths *paths);

#endif
