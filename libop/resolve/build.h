/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_BUILD_H
#define OPEV_RESOLVE_BUILD_H

#include "resolve/resolver.h"

/* The arguments are those of opev_resolve_narrowed(). */
int plan_add_list(struct resolver *resolver, const char *list, const char *modifiers,
		  unsigned flags);
/* Adds a definition itself, on one core, whatever its name would find. */
int plan_add_def(struct resolver *resolver, struct core *core, const struct def *def);

#endif
