/* SPDX-License-Identifier: MIT */
/*
 * What every plugin stands on. It adapts one launch in the life of opev's process, so its memory
 * lasts until exit, and opev exits if there is none. A function that fails has reported why.
 */
#ifndef OPEV_PLUGINS_COMMON_PLUGIN_H
#define OPEV_PLUGINS_COMMON_PLUGIN_H

#include "support/arena.h"
#include "support/text.h"
#include <opev-plugin.h>
#include <opev-private.h>

extern struct opev_launch *launch;
extern struct arena plugin_arena;

/* adapt() calls this first. */
void plugin_start(struct opev_launch *given);

#define text_of(...) arena_printf(&plugin_arena, __VA_ARGS__)

struct texts {
	const char **items;
	size_t count;
};

void texts_add(struct texts *texts, const char *text);
const char *texts_join(const struct texts *texts, const char *separator);

/* say(severity, FORMAT, ...) returns -EINVAL for an error, and otherwise 0. */
#define say(severity, ...) say_text(severity, text_of(__VA_ARGS__))
int say_text(enum opev_severity severity, const char *message);
/* Reports errno as "cannot ACTION PATH", and returns its negative. */
int say_cannot(const char *action, const char *path);
void say_plan_warnings(const struct opev_plan *plan);

/* Refuses another CPU's code, unless the command is only printed. */
int check_is_for_this_cpu(const char *spec, const struct opev_counter *counter);

/* The list with its sets written out: `list` itself if it has none, or NULL on failure. */
const char *spec_without_sets(struct opev_ctx *ctx, const char *list);

/* As opev_spec_parse() and opev_spec_write(). Release the list with opev_spec_free(). */
struct opev_spec *spec_list(const char *text, unsigned flags);
const char *spec_edited(const struct opev_spec *spec, opev_part_fn *edit, void *user,
			const char *word);

/* The words that follow the name, to which those after a dot belong; and the spec without them. */
const struct opev_part *const *spec_modifiers(const struct opev_spec *spec);
const char *spec_name(const struct opev_spec *spec);

/* Finds the options in a profiler's command line, and the `opev count` command that they mean. */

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
