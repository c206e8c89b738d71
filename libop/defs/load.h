/* SPDX-License-Identifier: MIT */
/* Reads event files, with what they include, into layers of definitions. */
#ifndef OPEV_DEFS_LOAD_H
#define OPEV_DEFS_LOAD_H

#include "defs/parse.h"

/* Where definitions come from. */
struct sources {
	const char *installed_tree;
	const char *user_tree; /* may be NULL */
	/*
	 * Lowest first; the last `named_files` came from the caller. Each is read once, and copied
	 * for every kind of core: it may be a pipe.
	 */
	LIST_OF(struct line_reader) files;
	size_t named_files;
};

/* Finds the trees, and reads the drop-in files and those that are named. */
int sources_find(struct sources *sources, const struct opev_opts *opts, struct arena *arena,
		 struct fault *fault);

/* False if either is NULL. */
bool tree_has_folder(const char *tree, const char *name);

/* Whom the definitions are for. */
struct scope {
	const char *const *names; /* the CPU's, NULL-terminated */
	const char *first_name;	  /* the one that the user chose, or NULL */
	const char *folder;	  /* in the installed tree; may be NULL */
	/* Comma lists: what this kind of core's PMU is called, and what any core's is. */
	const char *own_pmus, *core_pmus;
	const char *const *families; /* NULL-terminated */
};

/* Bad lines go to `reporter`. Only a file that cannot be read at all is a failure. */
int load_layers(struct parser *parser, const struct sources *sources, const struct scope *scope,
		struct reporter reporter);

/* Adds the shipped sets, and the portable names in them, to the end of the installed layer. */
int load_portable(struct parser *parser, const struct sources *sources, const struct scope *scope,
		  struct reporter reporter);

#endif
