/* SPDX-License-Identifier: MIT */
/*
 * The options and output files of report, annotate and diff; each has more options in its main.c.
 * Nothing that is declared here needs elfutils.
 */
#ifndef OPEV_TOOLS_VIEW_OPTIONS_H
#define OPEV_TOOLS_VIEW_OPTIONS_H

#include "tools/profile/profile.h"

enum view {
	VIEW_NONE, /* only a flame graph is wanted */
	VIEW_IMAGES,
	VIEW_SYMBOLS,
	VIEW_LINES,
	VIEW_ADDRESSES,
	VIEW_CALLS,
	VIEW_FOLDED,
	VIEW_TIMELINE,
};

enum sort_key {
	SORT_SAMPLE,
	SORT_IMAGE,
	SORT_APPLICATION,
	SORT_SYMBOL,
	SORT_LINE,
	SORT_ADDRESS,
	SORT_FORMULA,
};

/* Its texts and lists are kept in `arena`, which the caller releases. */
struct view_options {
	struct arena arena;

	struct read_options read;
	struct symbol_options symbols;

	struct words events, images, excluded_images, own_images;
	struct words included_symbols, excluded_symbols;
	struct words excluded_sessions, archives;
	struct words periods, masks; /* of the events; only OProfile's names choose by these */
	bool excludes_dependent, merges_masks;

	enum view view;
	bool counts_callees;
	bool hides_startup; /* with that, the frames that lead to main() have no rows */
	bool lists_hottest; /* functions, after the images */
	LIST_OF(enum sort_key) sort_keys;
	double threshold;
	bool reverses, accumulates, has_global_percent, merges_applications;
	bool shows_addresses, shows_paths, hides_header, is_json;
	const char *output, *flame_graph;
};

/* Entries of a popt table, for members of a static struct `given`. */
#define OPTION(name, letter, type, field, value, help)                                             \
	{                                                                                          \
		name, letter, type, &given.field, 0, help, value                                   \
	}
#define FLAG(name, letter, field, help) OPTION(name, letter, POPT_ARG_NONE, field, NULL, help)
#define TEXT(name, letter, field, value, help)                                                     \
	OPTION(name, letter, POPT_ARG_STRING, field, value, help)
#define LIST(name, letter, field, value, help)                                                     \
	OPTION(name, letter, POPT_ARG_ARGV, field, value, help)
#define INCLUDE(table, heading)                                                                    \
	{                                                                                          \
		NULL, '\0', POPT_ARG_INCLUDE_TABLE, table, 0, heading, NULL                        \
	}

extern struct poptOption options_for_input[], options_for_selecting[], options_for_symbols[];

/*
 * Adds what those tables and the operands were given to `options`. This and the next return 0, or
 * EXIT_USAGE once the reason is printed.
 */
int options_take(struct view_options *options, const char *const *operands);
/* `take` is false for a word that it does not know, and `choices` then starts the message. */
int options_take_words(struct view_options *options, const char **lists,
		       bool (*take)(struct view_options *, const char *), const char *choices);
/* Takes the words of --separate. */
bool options_take_separation(struct view_options *options, const char *word);
/* The words of comma lists.  */
struct words options_split(struct view_options *options, const char **lists);
/* A number that is not negative, with or without its % sign. */
bool options_parse_percent(const char *text, double *percent);

/* Whether a word of event:LIST is this name or, if allowed, this name less its modifiers. */
bool options_name_event(const char *pattern, const char *name, bool allows_modifiers);
/* Names such as "[vdso]" and "operator*" are not patterns when they are typed in full. */
bool options_match(const char *pattern, const char *name);

typedef void print_fn(FILE *out, const void *subject);

/* Makes the folders above a file. It prints why it fails. */
int make_parents(char *path);
/* To standard output if `path` is NULL or "-". It never overwrites a profile. */
int output_write(const char *path, print_fn *print, const void *subject);
/* The same to the options' flame graph. It fails if their other output would overwrite that. */
int output_write_graph(const struct view_options *options, print_fn *print, const void *subject);

static inline bool options_count_every_frame(const struct view_options *options)
{
	return options->counts_callees || options->view == VIEW_CALLS;
}

static inline bool options_sort_by(const struct view_options *options, enum sort_key key)
{
	for (size_t i = 0; i < options->sort_keys.count; i++)
		if (options->sort_keys.items[i] == key)
			return true;
	return false;
}

#endif
