/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_GROUP_H
#define OPEV_RESOLVE_GROUP_H

#include "resolve/resolver.h"

/* Adds an event or a group, with no set in it. The modifiers of `tail` go on top of its own. */
int plan_add_plain(struct resolver *resolver, struct span text, struct place place,
		   const char *tail);

#endif
