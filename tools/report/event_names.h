/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_REPORT_EVENT_NAMES_H
#define OPEV_TOOLS_REPORT_EVENT_NAMES_H

#include "tools/perfdata/perf_file.h"
#include "tools/report/profile.h"

/* Gives each of the file's counters its event in the profile, or prints why not. */
bool events_assign(struct profile *profile, struct perf_file *file);

#endif
