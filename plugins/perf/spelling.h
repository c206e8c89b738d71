/* SPDX-License-Identifier: MIT */
/*
 * Sorts the parts of one event of a perf command line: those opev reads, and those only
 * perf does.
 */
#ifndef OPEV_PLUGINS_PERF_SPELLING_H
#define OPEV_PLUGINS_PERF_SPELLING_H

#include "plugins/common/specs.h"

struct spelling {
	struct opev_launch *launch;
	const struct opev_spec *typed;
	const struct opev_part *last; /* the word of modifier letters at its end, or NULL */
	const char *letters;	      /* that word's text, or "" */
	const char *spec;	      /* for opev_resolve() */
	const char *name;   /* without modifiers, or the event inside pmu/.../; may be "" */
	const char *terms;  /* perf's own: "call-graph=fp,freq=99" */
	bool has_label;	    /* one of those is name= */
	bool has_own_terms; /* some terms are not perf's */
};

struct spelling spelling_read(struct opev_launch *launch, const struct opev_spec *typed);

/* The spec for opev_resolve(), with these letters in place of its own. */
const char *spelling_for_opev(const struct spelling *spelling, const char *letters);

/* All that was typed, and more letters. */
const char *spelling_for_perf(const struct spelling *spelling, const char *added);

/* The characters of `letters` that are in `set` or, without `are_wanted`, that are not. */
char *letters_filter(struct opev_launch *launch, const char *letters, const char *set,
		     bool are_wanted);
char *letters_of_class(struct opev_launch *launch, const char *letters,
		       enum opev_letter_class which);

#endif
