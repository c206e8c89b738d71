/* SPDX-License-Identifier: MIT */
/* The cgroups of -G: from lists of names and patterns to a meter's cgroups. */
#ifndef OPEV_TOOLS_COMMON_CGROUPS_H
#define OPEV_TOOLS_COMMON_CGROUPS_H

#include <opev-count.h>

/* Each name and pattern must match. The reason of a failure is printed. */
int cgroups_add(struct opev_meter *meter, struct opev_ctx *ctx, const char *const *lists);

/*
 * Between two intervals: takes on the cgroups that have been made since, and lets go of those that
 * were removed. One that was named in full stays until there is a new one of its name.
 */
void cgroups_refresh(struct opev_meter *meter, struct opev_ctx *ctx, const char *const *lists);

#endif
