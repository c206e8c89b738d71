/* SPDX-License-Identifier: MIT */
/* What every view says about its samples, and about those that are missing. */
#ifndef OPEV_TOOLS_REPORT_DESCRIBE_H
#define OPEV_TOOLS_REPORT_DESCRIBE_H

#include "tools/report/selection.h"

#include <stdio.h>

/* These give one line, to be freed. */
char *describe_files(const struct profile *profile);
char *describe_formula(const struct formula *formula);
/* What a column holds and what it lacks. */
char *describe_column(const struct column *column);
/* What the whole profile lacks; NULL if nothing. */
char *describe_gaps(const struct profile *profile);
/* All such lines, each after `prefix`. */
void describe_selection(FILE *out, const char *prefix, const struct selection *selection);

#endif
