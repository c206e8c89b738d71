/* SPDX-License-Identifier: MIT */
/* Where reports go, and a printer for each format. opev-count(1) describes them. */
#ifndef OPEV_TOOLS_COUNT_OUTPUT_H
#define OPEV_TOOLS_COUNT_OUTPUT_H

#include "support/table.h"
#include "tools/common/signals.h"
#include "tools/count/options.h"
#include "tools/count/rows.h"

struct printer {
	FILE *out;
	const struct count_options *options;
	bool is_terminal;
	uint64_t reports; /* that it has printed */
	const char *csv_header;
	struct pool totals; /* the series of the last report in OpenMetrics */
	struct arena arena; /* for the length of a report */
};

typedef void printer_fn(struct printer *printer, const struct rows *rows);

printer_fn print_count_table, print_count_ocount, print_count_brief, print_count_json,
	print_count_csv, print_count_openmetrics;

/* In place of the table, for an interval on a terminal, if its rows fit. */
printer_fn print_count_interval;
bool rows_fit_one_line(const struct rows *rows);

/* With commas between the thousands. */
const char *number_text(struct arena *arena, const struct opev_value *value, const char *unit);
/* A spec as ocount writes it. */
const char *ocount_label(const char *spec, struct arena *arena);
/* Ends a line with the seconds since the epoch, with as many decimals as the interval needs. */
void print_clock(FILE *out, uint64_t interval_ns);

/* A regular file is locked while it is open, as a profile is. */
struct output {
	const char *name; /* NULL for standard output */
	const char *path; /* where the name leads, if each report replaces the file */
	bool is_own;	  /* a regular file, and not opev's standard output or error */
	bool is_unused;	  /* it is new, and the count has not started */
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
/* A rows_fn, whose `user` is the output. */
int output_report(void *user, const struct rows *rows);
int output_close(struct output *output);

#endif
