/* SPDX-License-Identifier: MIT */
/* Finds and reads the source files that a program's debug information names. */
#ifndef OPEV_TOOLS_ANNOTATE_SOURCE_FILES_H
#define OPEV_TOOLS_ANNOTATE_SOURCE_FILES_H

#include "support/arena.h"
#include "tools/report/options.h"

struct source_file {
	const char *path;   /* where it is, with links resolved; NULL if it cannot be read */
	const char **lines; /* without their ends */
	size_t line_count;
	const char *doubt; /* why the lines may not be those that were compiled, or NULL */
	struct timespec modified;
	bool was_sought;
	const char *name; /* as the debug information has it */
};

struct source_files {
	struct words search_folders, base_folders, included, excluded;
	const char *root; /* may be NULL */
	struct pool all;
	struct arena texts;
};

struct source_files source_files_new(void);
void source_files_free(struct source_files *files);

/* Whether the lists of included and excluded files allow this name. */
bool source_files_allow(const struct source_files *files, const char *name);
/* `name` is one of a profile's strings. Warns once if it is missing, or newer than the image. */
const struct source_file *source_files_get(struct source_files *files, const char *name,
					   const struct image *image);

#endif
