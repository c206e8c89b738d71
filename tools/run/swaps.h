/* SPDX-License-Identifier: MIT */
/* Pairs a stand-in's counters with an event's, for each kind of core. */
#ifndef OPEV_TOOLS_RUN_SWAPS_H
#define OPEV_TOOLS_RUN_SWAPS_H

#include "tools/run/launch.h"

/* What the program opens: the counters of `term` or, if that is NULL, one code. */
struct swap_source {
	const struct opev_term *term;
	uint32_t type;
	uint64_t config;
};

/* Appends to launch->swaps. */
void swaps_add(struct launch *launch, const struct swap_source *from, const struct opev_term *to,
	       size_t tally);

/* The modes that a term keeps whatever the program asks for, or 0 if it follows the program. */
unsigned swaps_modes(const struct opev_term *term);

bool swaps_overlap(const struct swap *left, const struct swap *right);

#endif
