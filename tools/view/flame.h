/* SPDX-License-Identifier: MIT */
/* Stacks as paths, and their flame graphs in one SVG file, whose script zooms, folds and searches.
 */
#ifndef OPEV_TOOLS_VIEW_FLAME_H
#define OPEV_TOOLS_VIEW_FLAME_H

#include "tools/view/selection.h"

enum step_kind { STEP_TASK, STEP_USER, STEP_KERNEL };

/* A task or a function, as it is named in a path. */
struct step {
	const char *name;  /* printable */
	uintptr_t kind;	   /* enum step_kind */
	const char *brief; /* for a narrow frame; NULL if there is no shorter name */
};

/* A stack as a list of names, outermost first. */
struct path {
	struct tally *tallies; /* one for each series */
	size_t depth;
	const struct step *steps[];
};

struct paths {
	size_t series_count;
	bool omits_tasks;
	struct arena tallies;
	struct path **items;
	size_t count;
	struct pool strings, steps, known_steps, all;
};

/* A series is an event of some profile. Add each, and then sort them by name. */
struct paths paths_new(size_t series_count);
void paths_add(struct paths *paths, size_t series, const struct selection *selection,
	       size_t column);
void paths_sort(struct paths *paths);
void paths_free(struct paths *paths);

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

/* A print_fn for a struct flame_page. */
void flame_draw(FILE *out, const void *subject);
void flame_page_free(struct flame_page *page);

#endif
