/* SPDX-License-Identifier: MIT */
/* What the program and its children inherit. Each call returns 0, or -1 once it has said why. */
#ifndef OPEV_TOOLS_RUN_ENVIRONMENT_H
#define OPEV_TOOLS_RUN_ENVIRONMENT_H

#include "tools/run/launch.h"

/* The path as it must be given to a program that may change its working folder. */
const char *environment_absolute(struct opev_launch *launch, const char *path);

/* Turns the common options, all but --cpu-type, into the variables that libopev reads. */
int environment_pass_options(struct opev_launch *launch);

/* Puts opev's own preload before any other. */
int environment_preload_swaps(struct opev_launch *launch);

/* opev_launch's preload(). */
int environment_preload(struct opev_launch *launch, const char *path);

#endif
