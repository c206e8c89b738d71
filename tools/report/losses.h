/* SPDX-License-Identifier: MIT */
/* What a recording says about the samples that are not in it. */
#ifndef OPEV_TOOLS_REPORT_LOSSES_H
#define OPEV_TOOLS_REPORT_LOSSES_H

#include "tools/perfdata/records.h"
#include "tools/report/profile.h"

/* Notes a record if it is about such samples. False if it is damaged. */
bool losses_note(struct perf_file *file, const struct record *record);
/* Adds the file's losses to the profile and to its counters' events, and warns of them. */
void losses_account(const struct perf_file *file, struct profile *profile);

#endif
