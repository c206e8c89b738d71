/* SPDX-License-Identifier: MIT */
/* Prints reports in the format that was asked for. opev-count(1) describes each. */
#ifndef OPEV_TOOLS_COUNT_OUTPUT_H
#define OPEV_TOOLS_COUNT_OUTPUT_H

#include "tools/count/rows.h"

#include <stdio.h>

struct output {
	const struct options *options;
	FILE *file;
	uint64_t reports;
	int error; /* the errno of the first write that failed */
};

/* Each returns false on failure, whose reason is printed by the time the output is closed. */
bool output_open(struct output *output, const struct options *options);
bool output_report(struct output *output, const struct rows *rows);
bool output_close(struct output *output);

#endif
