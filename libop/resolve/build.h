/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_BUILD_H
#define OPEV_RESOLVE_BUILD_H

#include "resolve/resolver.h"

/* Adds an event, a group or a set. `modifiers` go on top of its own, and may be NULL. */
int plan_add_spec(struct resolver *resolver, const char *spec, const char *modifiers);
/* Adds a definition itself, on one core, whatever its name would find. */
int plan_add_def(struct resolver *resolver, struct core *core, const struct def *def);

#endif
