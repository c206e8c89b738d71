/* SPDX-License-Identifier: MIT */
/* The parts of the plugin for perf. */
#ifndef OPEV_PLUGINS_PERF_PERF_H
#define OPEV_PLUGINS_PERF_PERF_H

#include "plugins/common/events.h"
#include "plugins/common/plugin.h"

/* ---- commands.c: which subcommands take events, and where their options end ---- */

enum event_use {
	EVENTS_NONE,
	EVENTS_COUNTED,
	EVENTS_SAMPLED,
	EVENTS_TRACED, /* sampled, in a list that may name system calls */
};

struct command {
	const char *name;
	const struct syntax *syntax;
	const struct command *children; /* ends with a NULL name; may be NULL */
	enum event_use use;
	bool may_be_short;	  /* three letters of the name are enough */
	bool takes_script;	  /* a script's name may come before the options */
	bool picks_guests;	  /* it chooses between host and guest for the events below it */
	bool picks_memory_events; /* with -e; after "--" come perf record's options */
	const char *user_letter,
		*kernel_letter; /* short for --all-user and --all-kernel, or NULL */
};

extern const struct command perf_command, record_command;

const struct equivalent *equivalents_for(enum event_use use);

/* The subcommand that `word` names, or NULL. `word` may be NULL. */
const struct command *command_child(const struct command *parent, const char *word);

/* ---- spelling.c: which parts of one event opev reads, and which only perf does ---- */

struct spelling {
	const struct opev_spec *typed;
	const struct opev_part *last; /* the word of modifier letters at its end, or NULL */
	const char *letters;	      /* that word's text, or "" */
	const char *spec;	      /* for opev_resolve() */
	const char *name;   /* without modifiers, or the event inside pmu/.../; may be "" */
	const char *terms;  /* perf's own: "call-graph=fp,freq=99" */
	bool has_label;	    /* one of those is name= */
	bool has_own_terms; /* some terms are not perf's */
};

struct spelling spelling_read(const struct opev_spec *typed);

/* The spec for opev_resolve(), with these letters in place of its own. */
const char *spelling_for_opev(const struct spelling *spelling, const char *letters);

/* All that was typed, and more letters. */
const char *spelling_for_perf(const struct spelling *spelling, const char *added);

/* The characters of `letters` that are in `set` or, without `are_wanted`, that are not. */
char *letters_filter(const char *letters, const char *set, bool are_wanted);
char *letters_of_class(const char *letters, enum opev_letter_class which);

/* ---- rewrite.c: the value of one -e option ---- */

struct request {
	const struct command *command;
	enum event_use use;
	const char *forced_mode; /* "u" for --all-user, "k" for --all-kernel; otherwise NULL */
	bool perf_picks_guests;
	bool takes_filters; /* --filter may follow the option */
};

/* One event or group, as perf should get it. */
struct perf_spec {
	const char *text;
	const char *filter; /* for --filter, or NULL */
	/* Its counter without a label, and the one that must lead its group. Either may be NULL. */
	const char *counter, *leader;
};

struct perf_specs {
	struct perf_spec *items;
	size_t count;
};

struct rewritten {
	struct perf_specs specs;
	bool is_changed, has_filter, is_single;
};

/* Reports every event that perf cannot be given, and then fails. */
int rewrite_list(const struct request *request, const char *typed, struct rewritten *out);

/* ---- leaders.c: the specs as a list for perf ---- */

/* Puts those that need a leader in a group with it, since perf would open them alone. */
struct perf_specs specs_with_leaders(struct perf_specs specs);
const char *specs_join(const struct perf_specs *specs);

#endif
