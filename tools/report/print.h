/* SPDX-License-Identifier: MIT */
/* The forms in which a report is written. */
#ifndef OPEV_TOOLS_REPORT_PRINT_H
#define OPEV_TOOLS_REPORT_PRINT_H

#include "tools/report/selection.h"

#include <stdio.h>

void print_table(FILE *out, const struct selection *selection);
void print_json(FILE *out, const struct selection *selection);
void print_folded(FILE *out, const struct selection *selection);
void print_flame_graph(FILE *out, const struct selection *selection);

#endif
