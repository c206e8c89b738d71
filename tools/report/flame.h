/* SPDX-License-Identifier: MIT */
/* Draws flame graphs in one SVG file, which needs its script only to zoom and to fold. */
#ifndef OPEV_TOOLS_REPORT_FLAME_H
#define OPEV_TOOLS_REPORT_FLAME_H

#include "tools/report/paths.h"

#include <stdio.h>

/*
 * Rates a frame by its tally in each series. Returns what to say of it, to be freed, and sets
 * `value` if the frame has one.
 */
typedef char *flame_rate_fn(const void *context, const struct tally *tallies, double *value);

struct flame_graph {
	char *caption;
	struct paths paths;  /* sorted; a frame is as wide as the sum of its series */
	bool weighs_samples; /* and not the events that they stand for */
	uint64_t whole;	     /* the width that is 100%; 0 for that of the graph */
	flame_rate_fn *rate; /* NULL: the colour tells user from kernel */
	const void *context;
	const char *unit; /* of the values */
	double low, high; /* the ends of the colour scale; if they are equal, the frames' own */
};

struct flame_page {
	char *title, *gaps; /* `gaps` may be NULL */
	double threshold;
	struct flame_graph *items;
	size_t count;
};

/* A report_print_fn for a struct flame_page. */
void flame_draw(FILE *out, const void *subject);
void flame_page_free(struct flame_page *page);

#endif
