/* SPDX-License-Identifier: MIT */
/* One event on every kind of core: its drafts, and the term that they make. */
#ifndef OPEV_RESOLVE_CORES_H
#define OPEV_RESOLVE_CORES_H

#include "resolve/draft.h"

/* Modifiers from outside: those of a set or a group, of what holds that, and last the caller's. */
struct tail {
	struct span words;
	const struct tail *outer;
};

/*
 * The name, and the tails before `end` as one. Letters add up within a spec where an outer tail's
 * narrow, so of those only what all have in common is written.
 */
const char *print_tails(struct arena *arena, struct span name, const struct tail *tails,
			const struct tail *end);
/* Gives the modifiers that do what the suffixes would. */
int print_suffixes(struct resolver *resolver, const char *suffixes, const char **out);

/* What to resolve: a spec on every kind of core, or a definition on one. */
struct subject {
	const char *text;
	const struct tail *tails; /* may be NULL */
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
