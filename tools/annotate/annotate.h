/* SPDX-License-Identifier: MIT */
/* The parts of opev annotate. A call that fails has printed the reason. */
#ifndef OPEV_TOOLS_ANNOTATE_ANNOTATE_H
#define OPEV_TOOLS_ANNOTATE_ANNOTATE_H

#include "tools/view/oprofile.h"

struct source_file {
	const char *path; /* where it is, with links resolved; NULL if it cannot be read */
	LIST_OF(const char *) lines; /* without their ends */
	const char *doubt; /* why the lines may not be those that were compiled, or NULL */
	struct timespec modified;
	bool was_sought;
	const char *name; /* as the debug information has it */
};

struct source_files {
	struct words search_folders, base_folders, included, excluded;
	const char *root; /* may be NULL */
	struct pool all;  /* of struct source_file, by name; free it, and release `texts` */
	struct arena texts;
};

/* Whether the lists of included and excluded files allow this name. */
bool source_files_allow(const struct source_files *files, const char *name);
/* `name` is one of a profile's strings. Warns once if it is missing, or newer than the image. */
const struct source_file *source_files_get(struct source_files *files, const char *name,
					   const struct image *image);

/* The margin is the numbers to the left of a listing. */

/* A comment on the profile, which ends with a heading for each column. */
void margin_put_legend(FILE *out, const struct selection *selection);
/* Up to the colon after which the text starts. `cells` may be NULL. */
void margin_put(FILE *out, const struct selection *selection, const struct cells *cells);
/* A comment with the sums of a function or a file. */
void margin_put_total(FILE *out, const struct selection *selection, const char *name,
		      const struct cells *cells);

/* How many lines are shown around each that has samples, or one of these. */
#define CONTEXT_ALL SIZE_MAX
#define CONTEXT_OF_HOTTEST (SIZE_MAX - 1)

/* The same under OProfile's name, where a selection is that of a struct oprofile_view. */
void opannotate_put_legend(FILE *out, const struct selection *selection);
void opannotate_put_numbers(FILE *out, const struct selection *selection, const struct cells *cells,
			    const char *end);
void opannotate_put_file(FILE *out, const struct selection *selection, const char *name,
			 const struct cells *cells);

/* To standard output or, whole and with `folder`, as a file below it for each source file. */
int annotate_source(const struct selection *selection, struct source_files *files,
		    const char *folder, size_t context);

/* `objdump` is the disassembler and its options. With `files`, source lines are mixed in. */
int annotate_assembly(const struct selection *selection, const struct words *objdump,
		      struct source_files *files, size_t context);

#endif
