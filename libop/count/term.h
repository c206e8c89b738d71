/* SPDX-License-Identifier: MIT */
/* Where a term's counters go, and which terms can share theirs. */
#ifndef OPEV_COUNT_TERM_H
#define OPEV_COUNT_TERM_H

#include "count/meter.h"

/*
 * A term on `cpus` or, if there are none, on the target's tasks. A machine-wide one goes where its
 * PMU says.
 */
struct open_term *term_new(struct opev_meter *meter, const struct opev_term *planned,
			   const struct ids *cpus);

/*
 * Operands from different kinds of core would not compare: keeps them to the kinds that all
 * have.
 */
void terms_narrow(struct opev_meter *meter, struct open_term *const *terms, size_t count);

/* Gives it to the meter, in the cluster of its braces or else a new one. */
struct open_term *term_add(struct opev_meter *meter, struct open_term *term);
/* The same, unless the meter has an equal one: then returns that. */
struct open_term *term_share(struct opev_meter *meter, struct open_term *term);
void terms_join_clusters(const struct opev_meter *meter, unsigned kept, unsigned joining);

#endif
