/* SPDX-License-Identifier: MIT */
/* Sets, which stand for lists of plain specs. */
#ifndef OPEV_RESOLVE_SET_H
#define OPEV_RESOLVE_SET_H

#include "resolve/resolver.h"

/* An event or a group, with the place that it came from. */
struct member {
	const char *text;
	struct place place;
};

struct members {
	struct member *items;
	size_t count;
	bool has_set; /* they are not simply the spec that was given */
};

/* Adds the plain specs that one spec stands for. Those from a set are known to resolve. */
int expand_spec(struct resolver *resolver, struct span text, struct place place,
		struct members *members);
/* The same for a set's own line, whatever its name would find. */
int expand_def(struct resolver *resolver, const struct def *def, struct members *members);

#endif
