/* SPDX-License-Identifier: MIT */
/* Takes one event of a perf command line apart, into what opev reads and what only perf does. */
#ifndef OPEV_PLUGINS_PERF_SPELLING_H
#define OPEV_PLUGINS_PERF_SPELLING_H

#include "plugins/opev-plugin.h"

#define MODE_LETTERS "ukh"

struct spelling {
	const char *text;    /* as typed, less the blanks around it */
	const char *spec;    /* for opev_resolve() */
	const char *name;    /* the first word, or the event inside pmu/.../; may be "" */
	const char *head;    /* what comes before /.../, which is a PMU or an event; may be "" */
	const char *terms;   /* perf's own, each after a comma: ",call-graph=fp" */
	const char *letters; /* all of the modifier letters at its end */
	bool has_label;	     /* one of the terms is name= */
};

struct spelling spelling_read(struct opev_launch *launch, const char *text, size_t length);

/* The modifiers among `letters` that mean nothing to opev, such as P and S. */
const char *letters_only_for_perf(struct opev_launch *launch, const char *letters);

/* The characters of `letters` that are in `set` or, without `are_wanted`, that are not. */
char *letters_filter(struct opev_launch *launch, const char *letters, const char *set,
		     bool are_wanted);

/* Whether `text` holds nothing but perf's modifier letters. */
bool letters_are_modifiers(const char *text);

#endif
