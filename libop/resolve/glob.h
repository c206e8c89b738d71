/* SPDX-License-Identifier: MIT */
/* Tracepoints chosen by a shell pattern, as in sched:* */
#ifndef OPEV_RESOLVE_GLOB_H
#define OPEV_RESOLVE_GLOB_H

#include "host/sysfs.h"
#include "spec/spec.h"

#define GLOB_SIGN '*'

/* Returns 0 to go on. */
typedef int glob_fn(const void *user, const char *spec);

/*
 * Visits the spec once for each tracepoint that it matches, with that name in place of the pattern.
 * Returns how many there were, or the first failure.
 */
int glob_tracepoints(const struct sysfs *sysfs, struct arena *arena, const struct spec *spec,
		     glob_fn *visit, const void *user);

#endif
