/* SPDX-License-Identifier: MIT */
/* Finds programs as execvp() does. */
#ifndef OPEV_SUPPORT_PROGRAM_H
#define OPEV_SUPPORT_PROGRAM_H

#include "support/text.h"

#include <limits.h>

struct program_search {
	const char *name;
	struct span folders; /* those of $PATH that are left */
	char path[PATH_MAX]; /* the last that was found */
};

/* A name with a '/' is looked for only where it says. */
struct program_search program_search(const char *name);

/* Sets search->path to the next file of that name that can be run. Returns false at the end. */
bool program_next(struct program_search *search);

#endif
