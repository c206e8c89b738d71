/* SPDX-License-Identifier: MIT */
/* What the rows of two profiles and their flame graph share. */
#ifndef OPEV_TOOLS_DIFF_PROFILES_H
#define OPEV_TOOLS_DIFF_PROFILES_H

#include "tools/diff/diff.h"
#include "tools/view/selection.h"

/* An event of either profile, or a formula. */
struct event_pair {
	const struct column *columns[SIDES];
	const struct formula *formulas[SIDES];
	size_t rank;
	const char *obstacle;
	const struct opev_doubt *doubts;
	struct amount wholes[SIDES];
	double risk;
	bool should_rise;
	const char *name;
};

/* Gives the change its interval and its verdict. */
void judge_amounts(const struct event_pair *event, const struct amount amounts[SIDES],
		   struct change *change);

/* Writes a graph for each of the event pairs that has samples on both sides. */
int draw_changes(const struct side sides[SIDES], const struct pool *events,
		 const struct view_options *options);

#endif
