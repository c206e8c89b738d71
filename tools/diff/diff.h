/* SPDX-License-Identifier: MIT */
/* The parts of opev diff. A call that fails has printed the reason. */
#ifndef OPEV_TOOLS_DIFF_DIFF_H
#define OPEV_TOOLS_DIFF_DIFF_H

#include "tools/view/options.h"

enum { OLD, NEW, SIDES };
enum { EXIT_ROSE = 3 };

enum verdict {
	VERDICT_OPEN,	  /* the values cannot be compared, for `reason` */
	VERDICT_UNTESTED, /* both are exact, but nothing tells how runs vary */
	VERDICT_NOISE,
	VERDICT_SIGNIFICANT,
};

/* What a value is of. NULL and -1 stand for all. */
struct subject {
	int64_t cpu, thread;
	const char *event, *region, *cgroup, *image, *symbol;
	uintptr_t repeat; /* tells apart the values of one count that have the same subject */
};

struct change {
	struct subject subject;
	const char *unit;
	double values[SIDES];	 /* NAN if absent */
	enum opev_status status; /* the worse of the two */
	enum verdict verdict;
	const char *reason;
};

/* Start with { 0 }. Every text is kept in `strings`; free that and `items`. */
struct changes {
	struct pool strings;
	struct change *items;
	size_t count;
	bool has_symbols;
};

/* Infinite for a change from 0, and NAN if a value is absent. */
double change_percent(const struct change *change);

/* These two are print_fn for a struct changes. */
void changes_print_table(FILE *out, const void *subject);
void changes_print_json(FILE *out, const void *subject);

/* Says what fails the gate. Returns 0, EXIT_ROSE, or EXIT_FAILURE if something is not known. */
int changes_gate(const struct changes *changes, double most_percent);

/* These two add to `changes`. With `events`, only those. */
int compare_counts(struct changes *changes, const char *const paths[SIDES],
		   const struct words *events);
/* It also draws the flame graph, if the options name one. */
int compare_profiles(struct changes *changes, const char *const paths[SIDES],
		     const struct view_options *options);

struct side {
	const char *path;
	struct view_options options; /* shares its lists with those of the command line */
	struct profile profile;
};

/* Two profiles, and the names by which the code in one is found in the other. */
struct sides {
	struct side items[SIDES];
	struct pool *strings;
	const char *programs[SIDES]; /* names of one program, if it was renamed */
};

/* Free their profiles after a failure too. They must stay in place. */
int sides_load(struct sides *sides, const char *const paths[SIDES],
	       const struct view_options *options, struct pool *strings);

/* The name that the image has in both profiles, kept in `strings`. */
const char *sides_image_name(const struct sides *sides, const char *path);

#endif
