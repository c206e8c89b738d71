/* SPDX-License-Identifier: MIT */
/* opev's side of the plugin interface: it collects a plugin's edits. */
#ifndef OPEV_TOOLS_RUN_LAUNCH_H
#define OPEV_TOOLS_RUN_LAUNCH_H

#include "plugins/opev-plugin.h"

/* Ends with NULL, unless it is empty. */
struct strings {
	char **items;
	size_t count, capacity;
};

struct argument {
	struct strings inserted; /* what goes before it */
	char *text;		 /* NULL if dropped */
};

struct launch {
	struct opev_launch shared; /* first, so that the plugin's pointer leads back here */
	struct argument *arguments;
	struct strings command;	  /* set by launch_finish() */
	struct strings variables; /* NAME=VALUE */
	struct strings owned;	  /* the memory behind all of the above */
	const char *temp_dir;	  /* NULL if the plugin asked for none */
};

/* `given` has the members that are data, apart from size and argc. */
void launch_start(struct launch *launch, const struct opev_launch *given);
/* Joins the edits into ->command. */
void launch_finish(struct launch *launch);
/* Prints the variables and the command as one line for a POSIX shell. */
void launch_print(const struct launch *launch);
void launch_remove_files(const struct launch *launch);
void launch_free(struct launch *launch);

#endif
