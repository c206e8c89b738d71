/* SPDX-License-Identifier: MIT */
/* The formulas that a profile carries. */
#ifndef OPEV_TOOLS_REPORT_FORMULAS_H
#define OPEV_TOOLS_REPORT_FORMULAS_H

#include "tools/perfdata/perf_file.h"
#include "tools/report/profile.h"

/* Adds those of a file whose counters have their events. Damage makes the file partial. */
void formulas_read(struct profile *profile, struct perf_file *file);

#endif
