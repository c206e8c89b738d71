/* SPDX-License-Identifier: MIT */
/* OpenMetrics text that is also Prometheus's older format, which node_exporter reads. */
#ifndef OPEV_TOOLS_COUNT_OPENMETRICS_H
#define OPEV_TOOLS_COUNT_OPENMETRICS_H

#include "support/table.h"
#include "tools/count/rows.h"

#include <stdio.h>

/* The series of the last report, and no others. Start with { 0 }. */
struct openmetrics {
	struct arena arena;
	struct table series;
};

/* Adds the rows to the totals, and prints a whole exposition. */
void openmetrics_print(FILE *out, struct openmetrics *metrics, const struct rows *rows);
void openmetrics_free(struct openmetrics *metrics);

#endif
