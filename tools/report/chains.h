/* SPDX-License-Identifier: MIT */
/* Tells the user what the call chains of a profile lack. */
#ifndef OPEV_TOOLS_REPORT_CHAINS_H
#define OPEV_TOOLS_REPORT_CHAINS_H

#include "tools/report/profile.h"

/*
 * False, once the reason is printed, if those of a shown event cannot be read, or if there are
 * none and `needed_by` names an option.
 */
bool chains_check(const struct profile *profile, const char *needed_by);
/* After symbols_resolve(): points out frame-pointer stacks that mostly stop at once. */
void chains_check_depth(const struct profile *profile);

#endif
