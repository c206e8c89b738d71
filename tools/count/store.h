/* SPDX-License-Identifier: MIT */
/*
 * The rows of a command's runs. A repeat counts every event once, in one run for each pass. The
 * store joins the passes, and keeps each row's mean over the repeats that had it.
 */
#ifndef OPEV_TOOLS_COUNT_STORE_H
#define OPEV_TOOLS_COUNT_STORE_H

#include "support/table.h"
#include "tools/count/rows.h"

/* Start with { 0 }. */
struct store {
	struct arena arena;
	struct pool means, regions, cgroup_names;
	uint64_t repeats;    /* that have ended */
	double seconds;	     /* the sum, over those, of a pass's mean length */
	struct rows pending; /* of the repeat under way, whose `time` is that of all its passes */
	size_t passes;	     /* that it has had */
};

/* Copies a run's rows. They are in no mean until their repeat ends. */
void store_add_pass(struct store *store, const struct rows *rows);
void store_end_repeat(struct store *store);

/* By region, and then in the order of the list. They borrow from the store. */
struct rows store_means(struct store *store, bool with_spreads);
void store_free(struct store *store);

#endif
