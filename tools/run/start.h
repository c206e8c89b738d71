/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_RUN_START_H
#define OPEV_TOOLS_RUN_START_H

#include "tools/run/launch.h"

/*
 * Becomes the program or, if there are files to remove afterwards, stands in for it: signals are
 * passed on, and opev ends as the program did, or fails if a stand-in went unused. Returns the exit
 * status.
 */
int start_program(const struct launch *launch);

#endif
