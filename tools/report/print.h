/* SPDX-License-Identifier: MIT */
/* The forms in which a report is written. */
#ifndef OPEV_TOOLS_REPORT_PRINT_H
#define OPEV_TOOLS_REPORT_PRINT_H

#include "tools/report/rows.h"

#include <stdio.h>

void print_table(FILE *out, const struct rows *rows);
void print_json(FILE *out, const struct rows *rows);
void print_folded(FILE *out, const struct selection *selection);
void print_flame_graph(FILE *out, const struct selection *selection);

/* One line, to be freed, on what a column holds and what it lacks. */
char *describe_column(const struct column *column);
/* The same for what the whole profile lacks; NULL if nothing. */
char *describe_gaps(const struct profile *profile);

#endif
