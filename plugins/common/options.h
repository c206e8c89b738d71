/* SPDX-License-Identifier: MIT */
/* Finds the options in a profiler's command line, and the `opev count` command that they mean. */
#ifndef OPEV_PLUGINS_COMMON_OPTIONS_H
#define OPEV_PLUGINS_COMMON_OPTIONS_H

#include "plugins/common/plugin.h"

/*
 * An option that is not listed is taken to have no value. So list those that have one, those that
 * matter, and flags whose name begins the name of a listed option.
 */
struct syntax {
	const char *letters; /* as for getopt(): "e:z::" */
	const char *words;   /* long options, likewise: "event: all-user" */
	bool is_mixed;	     /* options may follow operands */
	/* Those that go without their value before another option, as a comma list, or NULL. */
	const char *with_default;
};

struct found_option {
	const char *name;  /* the letter, or the word in full; "" for an operand; see below */
	const char *value; /* the tail of argv[index]; NULL if there is none */
	size_t index;
};

/* The name of an option that the syntax lacks. Its value is the option as it was typed. */
#define UNLISTED_OPTION "?"

/* A negative result is remembered, and the scan goes on. */
typedef int option_fn(void *user, const struct found_option *option);

/*
 * Visits the options that follow argv[*index], and operands too if the syntax is mixed. Leaves
 * *index at the first argument that was not read. Returns 0, or the error of a visit.
 */
int options_scan(const struct syntax *syntax, size_t *index, option_fn *visit, void *user);

bool option_is(const struct found_option *option, const char *name);
bool option_is_either(const struct found_option *option, const char *letter, const char *word);
/* Takes an option with a value off the command line. */
void option_drop(const struct found_option *option);
void option_set_value(const struct found_option *option, const char *value);

/* A list of these has at most MAX_EQUIVALENTS, and ends with zeros. */
enum { MAX_EQUIVALENTS = 24 };

struct equivalent {
	const char *letter, *word;
	const char *in_opev; /* ends in '=' if it takes the value; "" if it needs no equivalent */
};

void hint_note_option(const struct found_option *option, const struct equivalent *equivalents);

/* Follows a report with the command for `spec`: the options noted, and what no scan has read. */
void hint_say(const char *spec);

#endif
