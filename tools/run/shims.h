/* SPDX-License-Identifier: MIT */
/* Reaches the profilers that a script starts, by putting shims first on its PATH. */
#ifndef OPEV_TOOLS_RUN_SHIMS_H
#define OPEV_TOOLS_RUN_SHIMS_H

#include "support/arena.h"
#include "tools/run/launch.h"
#include "tools/run/plugins.h"

/*
 * Makes one for each program on the PATH that a plugin serves or, if `only` is not NULL, that it
 * serves. Returns 0, or -1 once the reason is printed.
 */
int shims_add(struct opev_launch *launch, const struct plugin *plugins, const struct plugin *only);

/* The real profiler if `program` leads to an outer run's shim, and otherwise `program`. */
const char *shims_look_behind(struct arena *arena, const char *program);

#endif
