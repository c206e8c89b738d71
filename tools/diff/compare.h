/* SPDX-License-Identifier: MIT */
/* Each of these adds to `changes`, or is false once the reason is printed. */
#ifndef OPEV_TOOLS_DIFF_COMPARE_H
#define OPEV_TOOLS_DIFF_COMPARE_H

#include "tools/diff/change.h"
#include "tools/report/options.h"

/* With `events`, only those. */
bool compare_counts(struct changes *changes, const char *const paths[SIDES],
		    const struct words *events);
/* It also draws the flame graph, if the options name one. */
bool compare_profiles(struct changes *changes, const char *const paths[SIDES],
		      const struct view_options *options);

#endif
