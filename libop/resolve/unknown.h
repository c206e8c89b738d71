/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_UNKNOWN_H
#define OPEV_RESOLVE_UNKNOWN_H

#include "resolve/resolver.h"

/* Explains that nothing has this name, and returns -ENOENT. */
int refuse_unknown_name(struct resolver *resolver, struct core *core, const char *text);

#endif
