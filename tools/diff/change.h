/* SPDX-License-Identifier: MIT */
/* One value before and after, and what can be said of the difference. */
#ifndef OPEV_TOOLS_DIFF_CHANGE_H
#define OPEV_TOOLS_DIFF_CHANGE_H

#include "tools/perfdata/pool.h"

#include <opev.h>
#include <stdio.h>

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

/* Start with { 0 }. Every text is kept in `strings`. */
struct changes {
	struct pool strings;
	struct change *items;
	size_t count;
	bool has_symbols;
};

/* Infinite for a change from 0, and NAN if a value is absent. */
double change_percent(const struct change *change);

/* These two are report_print_fn for a struct changes. */
void changes_print_table(FILE *out, const void *subject);
void changes_print_json(FILE *out, const void *subject);

/* Says what fails the gate. Returns 0, EXIT_ROSE, or EXIT_FAILURE if something is not known. */
int changes_gate(const struct changes *changes, double most_percent);

void changes_free(struct changes *changes);

#endif
