/* SPDX-License-Identifier: MIT */
/* One event on every kind of core: its drafts, and the term that they make. */
#ifndef OPEV_RESOLVE_CORES_H
#define OPEV_RESOLVE_CORES_H

#include "resolve/draft.h"

/* What to resolve: a spec on every kind of core, or a definition on one. */
struct subject {
	const char *text;
	struct span tails[2]; /* modifiers from outside: its group's, then the caller's */
	const struct def *def;
	struct core *core;
	const struct draft *formula; /* the formula whose operand this is, or NULL */
	uint64_t period;
	unsigned skipped_cores; /* a bit for each kind of core that the formula is not for */
};

struct drafts {
	struct draft items[MAX_CORE_TYPES];
	size_t count;
	unsigned skipped_cores;
};

/* A draft for each kind of core that has the event; just one if it is on no core's PMU. */
int draft_on_cores(struct resolver *resolver, const struct subject *subject, struct drafts *drafts);
int build_term(struct resolver *resolver, const struct subject *subject, struct drafts *drafts,
	       struct opev_term *term);

/* For a name that two kinds of core give values which cannot be added up. */
int refuse_unlike(struct resolver *resolver, const char *name, const struct core *one,
		  const struct core *other);

#endif
