/* SPDX-License-Identifier: MIT */
/* opev's side of the plugin interface: it collects a plugin's edits. */
#ifndef OPEV_TOOLS_RUN_LAUNCH_H
#define OPEV_TOOLS_RUN_LAUNCH_H

#include "support/arena.h"
#include "support/swap.h"
#include <opev-plugin.h>

struct strings {
	char **items;
	size_t count, capacity;
};

struct argument {
	struct strings inserted; /* what goes before it */
	char *text;		 /* NULL if dropped */
};

/* Each has the tally of its index. */
struct stand_in {
	const char *name; /* NULL if a plugin chose it */
	const char *spec;
	unsigned modes; /* the event's enum opev_mode bits; 0 if the program chooses */
};

struct swap {
	uint64_t words[SWAP_WORDS];
};

struct launch {
	struct opev_launch shared; /* first, so that the plugin's pointer leads back here */
	struct argument *arguments;
	struct strings command;	  /* set by launch_finish(); ends with NULL */
	struct strings variables; /* NAME=VALUE */
	struct strings owned;	  /* the memory behind all of the above */
	const char *temp_dir;	  /* NULL if the plugin asked for none */
	LIST_OF(struct stand_in) stand_ins;
	LIST_OF(struct swap) swaps; /* in the order in which they are tried */
	const char *tally_file;
	bool has_plugin_preload;
};

struct launch *launch_of(struct opev_launch *shared);

/* `given` has stand_in, preload and the members that are data, apart from size and argc. */
void launch_start(struct launch *launch, const struct opev_launch *given);
/* The variable as the program will get it, or NULL if it is unset or empty. */
const char *launch_get_env(const struct launch *launch, const char *name);
bool launch_is_edited(const struct launch *launch);
/* Joins the edits into ->command. */
void launch_finish(struct launch *launch);
/* Prints the variables and the command as one line for a POSIX shell. */
void launch_print(const struct launch *launch);
void launch_remove_files(const struct launch *launch);
void launch_free(struct launch *launch);

#endif
