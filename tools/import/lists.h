/* SPDX-License-Identifier: MIT */
/* Finds and reads JSON lists, and the files around them that say what they mean. */
#ifndef OPEV_TOOLS_IMPORT_LISTS_H
#define OPEV_TOOLS_IMPORT_LISTS_H

#include <jansson.h>
#include <opev.h>
#include <stdbool.h>

struct list {
	char *path;
	json_t *rows;	/* an array; NULL if the file is JSON of some other kind */
	char *core_pmu; /* for rows with no Unit; "" unless the list is for one kind of core */
};

struct lists {
	struct list *items;
	size_t count;
	struct opev_ctx *likwid_ctx; /* if set, the files are LIKWID's groups for its CPU */
};

/* Adds a file, "-", or a folder's lists. Returns false once the reason is printed. */
bool lists_read(struct lists *lists, const char *path, const char *core_pmu);

/*
 * Completes each row that has an ArchStdEvent from the architecture's common files, or from the
 * other lists. A row whose standard event is found loses that key.
 */
void lists_add_standard_events(const struct lists *lists);

void lists_free(struct lists *lists);

#endif
