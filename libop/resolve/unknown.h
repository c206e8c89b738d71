/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_UNKNOWN_H
#define OPEV_RESOLVE_UNKNOWN_H

#include "resolve/resolver.h"

#define TRACEFS_HINT                                                                               \
	"/sys/kernel/tracing must be mounted and readable, which takes root or the group in its "  \
	"gid= option: mount -t tracefs tracefs /sys/kernel/tracing"

/* Explains that nothing has this name, and returns -ENOENT. */
int refuse_unknown_name(struct resolver *resolver, struct core *core, const char *text);

/* Puts in front of the fault's hint which CPUs' tables have the name, if any but this one's do. */
bool hint_other_cpus(struct resolver *resolver, const struct core *core, const char *text);

#endif
