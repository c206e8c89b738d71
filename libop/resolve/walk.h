/* SPDX-License-Identifier: MIT */
/* One walk down a list's groups, sets and patterns to each event. */
#ifndef OPEV_RESOLVE_WALK_H
#define OPEV_RESOLVE_WALK_H

#include "resolve/draft.h"

/* What one spec of the caller's list has come to so far, or one group. */
struct holder {
	LIST_OF(const char *) specs;
	const struct tail *tails; /* those that are its own, and so not in its specs */
	const char *printed_tails;
	struct span group; /* empty if it is none */
	bool has_set;
};

struct walk {
	struct resolver *resolver;
	struct holder holder;
	struct chain sets;
	size_t work; /* members met, even those that were met before */
	bool left_out_tracepoints;
};

/* Where the walk is, and what the sets and the group above pass down. */
struct level {
	struct walk *walk;
	struct holder *holder;
	struct place place;
	/* These go with a name: X_USER may have a line of its own, and only X knows its masks. */
	const char *suffixes, *masks;
	const struct tail *tails;
	bool is_member; /* of a set itself, and not of a group in one */
};

/* A point that the walk can go back to. */
struct mark {
	size_t items, events, warnings, specs;
};

/* ---- list.c: lists, groups and patterns ---- */

struct mark walk_mark(const struct level *level);
void walk_go_back(const struct level *level, struct mark mark);
/* opev_expand() looks up only sets and their members: the rest may be another tool's. */
bool walk_passes_on(const struct level *level);
/* A member is taken once, however often it is named. */
bool walk_has_met(const struct level *level, const char *spec);
/* Gives the spec to the group that it is in, or else ends an item with it. */
int walk_keep_spec(const struct level *level, const char *spec, bool is_group);
int walk_spec(const struct level *level, struct span text);

/* ---- walk_set.c ---- */

/* The set's name, without suffixes. It has no length if the spec is no set, or an event wins. */
struct span find_set_name(struct opev_ctx *ctx, const struct spec *spec);
int walk_set(struct level level, const struct spec *spec, struct span name);
int walk_members(const struct level *level, const struct def *set);

/* ---- walk_event.c ---- */

int walk_event(const struct level *level, struct span text);

#endif
