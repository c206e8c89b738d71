/* SPDX-License-Identifier: MIT */
/* Prints reports in the format that was asked for. opev-count(1) describes each. */
#ifndef OPEV_TOOLS_COUNT_OUTPUT_H
#define OPEV_TOOLS_COUNT_OUTPUT_H

#include "tools/common/outlet.h"
#include "tools/count/openmetrics.h"
#include "tools/count/results_file.h"
#include "tools/count/rows.h"

#include <stdio.h>

struct output {
	const struct options *options;
	struct results_file results;
	struct outlet outlet;
	FILE *file;
	struct openmetrics metrics;
	uint64_t reports;
	int exit_status; /* of the command, as a shell gives it; 0 until it has ended */
	int error;	 /* the errno of the first write that failed */
};

/*
 * False is failure, whose reason is printed by the time the output is closed. A file that is closed
 * without output_start() is left as it was. Opening a FIFO waits for its reader.
 */
bool output_open(struct output *output, const struct options *options);
void output_start(struct output *output);
bool output_report(struct output *output, const struct rows *rows);
bool output_close(struct output *output);

#endif
