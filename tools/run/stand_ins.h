/* SPDX-License-Identifier: MIT */
/*
 * Events that a program gets in place of those it opens, and the checks before and after it
 * runs.
 */
#ifndef OPEV_TOOLS_RUN_STAND_INS_H
#define OPEV_TOOLS_RUN_STAND_INS_H

#include "tools/run/launch.h"

/* The first three return 0, or -1 once the reason is printed. */

/* Adds the user's stand-in. */
int stand_ins_add_named(struct opev_launch *launch, const char *name, const char *spec);

/* opev_launch's stand_in(). */
int stand_ins_add_code(struct opev_launch *launch, uint32_t type, uint64_t config,
		       const char *spec);

/* Passes those that were added, if any, to the preload. */
int stand_ins_export(struct launch *launch);

/* Says what became of each, once the program has ended. Returns false if one was never opened. */
bool stand_ins_report(const struct launch *launch);

#endif
