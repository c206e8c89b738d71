/* SPDX-License-Identifier: MIT */
/* Where reports go, in the format that was asked for. */
#ifndef OPEV_TOOLS_COUNT_OUTPUT_H
#define OPEV_TOOLS_COUNT_OUTPUT_H

#include "tools/common/signals.h"
#include "tools/count/print.h"

/* A regular file is locked while it is open, as a profile is. */
struct output {
	const char *name; /* NULL for standard output */
	const char *path; /* where the name leads, if each report replaces the file */
	bool is_own;	  /* a regular file, and not opev's standard output or error */
	bool is_unused;	  /* it is new, and the count has not started */
	bool has_scaled;  /* some value that was printed */
	int error;	  /* of the first write that failed */
	struct outlet outlet;
	struct printer printer;
};

/*
 * The reason of a failure is printed by the time the output is closed. A file that is closed
 * without output_start() is left as it was. Opening a FIFO waits for its reader.
 */
int output_open(struct output *output, const struct count_options *options);
void output_start(struct output *output);
/* A rows_fn. */
int output_report(void *output, const struct rows *rows);
int output_close(struct output *output);

#endif
