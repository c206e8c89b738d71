/* SPDX-License-Identifier: MIT */
/* The event file being printed: what it defines so far, and what was left out and why. */
#ifndef OPEV_TOOLS_IMPORT_DEFINITIONS_H
#define OPEV_TOOLS_IMPORT_DEFINITIONS_H

#include "tools/import/lists.h"
#include "tools/import/options.h"

struct definitions {
	struct opev_ctx *ctx;
	bool is_for_ctx;  /* the lists are known to be for the context's CPU */
	const char *cpus; /* for each line's cpu: key, or NULL */
	const struct import_options *options;
	json_t *by_name;
	json_t *pmus;	 /* those that have an event */
	json_t *remarks; /* for each warning, the names that it concerns */
	size_t events, formulas, sets, skipped;
};

struct definition {
	const char *name;
	const char *pmu;   /* as from row_pmu() */
	const char *words; /* "event:..." or "formula:..." */
	const json_t *row; /* gives the scale, the unit and the description */
};

/* Which events a metric may use besides those of the lists and the kernel's generic ones. */
enum other_events {
	OTHER_EVENTS_NONE,
	OTHER_EVENTS_INSTALLED, /* those that the context's CPU has */
	OTHER_EVENTS_ANY,	/* there is nothing to check a name against */
};

struct definitions definitions_start(struct opev_ctx *ctx, const char *cpus,
				     const struct import_options *options);

/* Defines a native event for each row with an EventName. */
void import_events(struct definitions *all, const struct list *list);

/* Defines a formula for each row with a MetricName, and a set for each of their groups. */
void import_metrics(struct definitions *all, enum other_events others, const struct lists *lists);

/* Prints a line, or skips it and returns -EINVAL. */
int definitions_add(struct definitions *all, const struct definition *definition);

/* Likewise for a set, whose members are the keys of an object. */
void definitions_add_set(struct definitions *all, const char *name, json_t *members);

/* Whether opev ships a set, a formula or a pseudo event of this name. */
bool hides_shipped(const struct definitions *all, const char *name);

/* The scale of what `name` means on `pmu`, or 0 if it has not been defined. */
double definitions_scale(const struct definitions *all, const char *name, const char *pmu);

/* A key that is the same for two definitions if one would hide the other. */
const char *definition_key(const char *name, const char *pmu);

/* Leaves a comment in the file, and counts the name under its reason. Returns -EINVAL. */
int definitions_skip(struct definitions *all, const char *name, const char *reason);

/* Counts a name under a doubt that does not keep it out. */
void definitions_doubt(struct definitions *all, const char *name, const char *doubt);

/* Prints text on the current line, with no control character in it. */
void print_on_one_line(FILE *stream, const char *text);

/* Whether text can stand as a value without quotes. Outside ASCII, some blanks cannot be seen. */
bool is_plain_value(const char *text);

/* Prints the totals and the warnings, and frees `all`. It fails if nothing was defined. */
int definitions_finish(struct definitions *all);

#endif
