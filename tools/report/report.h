/* SPDX-License-Identifier: MIT */
/* opev report, and those of its steps that annotate and diff share. */
#ifndef OPEV_TOOLS_REPORT_REPORT_H
#define OPEV_TOOLS_REPORT_REPORT_H

#include "tools/report/selection.h"

#include <stdio.h>

/* Each of these calls is false once the reason is printed. */
bool report_run(const struct view_options *options);

/* Reads the inputs, and finds the symbols of their samples. */
bool report_load(struct profile *profile, const struct view_options *options);
/* Fails if nothing is selected. Free the selection in either case. */
bool report_select(struct selection *selection, const struct profile *profile,
		   const struct view_options *options, enum symbol_filter filter);

typedef void report_print_fn(FILE *out, const void *subject);

/* To standard output if `path` is NULL or "-". It never overwrites a profile. */
bool report_write(const char *path, report_print_fn *print, const void *subject);
/* Call it once the graph is written, so that its file is known under any name. */
bool report_check_graph_is_kept(const struct view_options *options);

#endif
