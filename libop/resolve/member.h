/* SPDX-License-Identifier: MIT */
/* How a set's suffixes and modifiers become those of one member. */
#ifndef OPEV_RESOLVE_MEMBER_H
#define OPEV_RESOLVE_MEMBER_H

#include "resolve/resolver.h"

/* What follows a set's name where it is used. */
struct additions {
	struct span suffixes, tail;
};

/* Writes the member as a user would have typed it with the additions. Modes can only narrow. */
int member_with(struct resolver *resolver, struct span member, struct additions additions,
		const char **out);

#endif
