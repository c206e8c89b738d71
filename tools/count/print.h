/* SPDX-License-Identifier: MIT */
/* A printer for each format. opev-count(1) describes them. */
#ifndef OPEV_TOOLS_COUNT_PRINT_H
#define OPEV_TOOLS_COUNT_PRINT_H

#include "support/table.h"
#include "tools/count/options.h"
#include "tools/count/rows.h"

#include <stdio.h>

struct printer {
	FILE *out;
	const struct count_options *options;
	uint64_t reports; /* that it has printed */
	const char *csv_header;
	struct pool totals; /* the series of the last report in OpenMetrics */
	struct arena arena; /* for the length of a report */
};

typedef void printer_fn(struct printer *printer, const struct rows *rows);

printer_fn print_count_table, print_count_brief, print_count_json, print_count_csv,
	print_count_openmetrics;

/* Ends a line with the seconds since the epoch, with as many decimals as the interval needs. */
void print_clock(FILE *out, uint64_t interval_ns);

#endif
