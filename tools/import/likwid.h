/* SPDX-License-Identifier: MIT */
/* One of LIKWID's group files: events on named counters, and formulas over those counters. */
#ifndef OPEV_TOOLS_IMPORT_LIKWID_H
#define OPEV_TOOLS_IMPORT_LIKWID_H

#include "tools/import/row.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS

enum { MAX_COUNTERS = 512 };

struct likwid_counter {
	const char *name; /* with its options, as formulas may have it */
	const char *event;
	const char *operand; /* what a formula has for it; NULL if opev has no such event */
	/* LIKWID has a counter on each instance of an uncore PMU, where opev has their sum. */
	bool is_box;
};

struct likwid_group {
	LIST_OF(struct likwid_counter) counters;
};

/* Fills in a counter from its name and its event, for the context's CPU. It prints why it fails. */
int likwid_find_event(struct opev_ctx *ctx, struct likwid_counter *counter);

/* Gives a metric's row the formula for one of LIKWID's, or refuses the row. */
void likwid_translate(const struct likwid_group *group, const char *text, json_t *row);

#endif
