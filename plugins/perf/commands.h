/* SPDX-License-Identifier: MIT */
/* The shape of perf's command line: which subcommands take events, and where their options end. */
#ifndef OPEV_PLUGINS_PERF_COMMANDS_H
#define OPEV_PLUGINS_PERF_COMMANDS_H

#include "plugins/common/hint.h"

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

#endif
