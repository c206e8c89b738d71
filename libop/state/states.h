/* SPDX-License-Identifier: MIT */
/* The terms that take following a state, and their values. */
#ifndef OPEV_STATE_STATES_H
#define OPEV_STATE_STATES_H

#include "count/events.h"
#include "state/watch.h"

/* Marks that cost about the same. A uprobe's instruction is emulated, or else stepped through. */
enum mark_kind { MARK_TRACEPOINT, MARK_EMULATED, MARK_STEPPED, MARK_BREAKPOINT, MARK_KINDS };

/* What a begin and an end add to an episode in which nothing is done. All zeros is unknown. */
struct floor {
	bool is_tried;
	uint64_t ns;
	LIST_OF(struct counter_floor {
		const struct opev_term *planned;
		double per_ns;
	})
	counters;
};

struct floors {
	struct arena *arena;
	struct floor of[MARK_KINDS];
};

struct state_term {
	struct open_term *term;
	size_t gauge;			  /* while it is open */
	struct opev_histogram *histogram; /* room for that of all sites */
};

/* All zeros has no terms, and then every call does nothing. */
struct states {
	struct watch watch;
	LIST_OF(struct state_term) terms;
	const struct floors *floors; /* may be NULL */
	size_t sharers;
	const char *fault;
	bool has_lost; /* in this interval, as of the last read */
};

/*
 * Takes the groups' terms that are stateful, and measures the floors that are not yet known.
 * `sharers` is how many like it there are.
 */
void states_plan(struct states *states, struct open_groups *groups, struct floors *floors,
		 size_t sharers);
/* Call it from groups_open(). A term that cannot be followed is left with a refusal. */
void states_open(struct states *states);
void states_close(struct states *states);

void states_start(struct states *states);
void states_stop(struct states *states);
void states_read(struct states *states);
void states_next_interval(struct states *states);
/* Empties the rings. Returns the nanoseconds until it is due again, or UINT64_MAX. */
uint64_t states_tick(struct states *states);

/* Puts in the value of `planned`, which has that stateful term's counters. */
void states_apply(const struct states *states, const struct open_term *term,
		  const struct opev_term *planned, int site, struct term_value *value);

/* ---- floor.c ---- */

/* Whether it is time, or anything that the core does. Faults and the like are not. */
bool is_slowed_by_marks(const struct opev_term *planned);
enum mark_kind mark_kind_of(const struct state *state);
/* Follows a state of that kind on the caller, with the counters of `model`'s terms. */
void floor_measure(struct floors *floors, enum mark_kind kind, const struct states *model);

#endif
