/* SPDX-License-Identifier: MIT */
/* What the user is told: progress, totals, and whatever the profile lacks. */
#ifndef OPEV_TOOLS_RECORD_SUMMARY_H
#define OPEV_TOOLS_RECORD_SUMMARY_H

#include "tools/record/recording.h"

/* Start with { 0 }. */
struct progress {
	uint64_t shown_second;
	int width;
};

/* Once a second, if standard error is a terminal on which opev is in the foreground. */
void progress_show(struct progress *progress, const struct recording *recording,
		   uint64_t elapsed_ns);
void progress_erase(const struct progress *progress);

/* Puts losses and running times in the profile, where reports will find them. */
void summary_save_gaps(struct recording *recording);
void summary_warn_of_gaps(const struct recording *recording);
void summary_print(const struct recording *recording, const char *path);

#endif
