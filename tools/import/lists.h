/* SPDX-License-Identifier: MIT */
/* Finds and reads JSON lists, and the files around them that say what they mean. */
#ifndef OPEV_TOOLS_IMPORT_LISTS_H
#define OPEV_TOOLS_IMPORT_LISTS_H

#include "tools/import/row.h"

struct list {
	const char *path;
	json_t *rows; /* an array; NULL if the file is JSON of some other kind */
	const char
		*core_pmu; /* for rows with no Unit; "" unless the list is for one kind of core */
};

struct lists {
	struct list *items;
	size_t count;
	struct opev_ctx *likwid_ctx; /* if set, the files are LIKWID's groups for its CPU */
};

/* Adds a file, "-", or a folder's lists. It prints why it fails. */
int lists_read(struct lists *lists, const char *path, const char *core_pmu);

/*
 * Completes each row that has an ArchStdEvent from the architecture's common files, or from the
 * other lists. A row whose standard event is found loses that key.
 */
void lists_add_standard_events(const struct lists *lists);

void lists_free(struct lists *lists);

/* A file of another format as new rows with the kernel's keys; NULL if it is not of that format. */
json_t *arm_rows(json_t *top);
json_t *intel_metric_rows(json_t *top);
json_t *perf_list_rows(json_t *top);

/* Likewise one of LIKWID's groups, on the events of the context's CPU. It prints why it fails. */
int likwid_rows(struct opev_ctx *ctx, const char *path, json_t **rows);

#endif
