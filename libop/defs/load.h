/* SPDX-License-Identifier: MIT */
/* Reads event files, with what they include, into layers of definitions. */
#ifndef OPEV_DEFS_LOAD_H
#define OPEV_DEFS_LOAD_H

#include "defs/defs.h"
#include "defs/line.h"

/* Turns lines into definitions. Each call returns a negative errno with the fault set. */
struct parser {
	struct arena *arena;
	struct defs *defs;
	struct fault *fault;
	unsigned layer;	   /* the one being read */
	struct defs above; /* as it was before this layer */
};

/* Lists that are searched from end to end have a limit, which each layer has to itself. */
#define ADD_LINE(parser, line, list, value)                                                        \
	((parser)->defs->list.count - (parser)->above.list.count == MAX_PMU_LINES                  \
		 ? FAIL((parser)->fault, E2BIG, (line)->place,                                     \
			"there may be at most %d lines of this kind", MAX_PMU_LINES)               \
	 : LIST_ADD((parser)->arena, &(parser)->defs->list, (value)) < 0                           \
		 ? FAIL_NO_MEMORY((parser)->fault)                                                 \
		 : 0)

/* A name: or suffix: line. `def` is filled in as far as the line allows. */
int parse_def(const struct parser *parser, const struct line *line, struct def *def);
/* Offers every key that such a line may have, fields aside. */
void suggest_def_keys(struct suggestion *suggestion);
int parse_modes(const struct word *word, unsigned *modes, struct fault *fault);
/* A list such as "cmask=1,edge", cut up in a copy. */
int parse_settings(const struct parser *parser, const struct word *word, unsigned base,
		   struct settings *settings);

/* A line that describes a PMU. -ENOENT, with no fault set, if it is of no such kind. */
int parse_pmu_line(const struct parser *parser, const struct line *line);

/* OProfile's mask tables: a header line, then a line for each mask. */
int parse_mask_header(const struct parser *parser, const struct line *line,
		      struct mask_table *table);
int parse_mask(const struct parser *parser, char *text, struct place place,
	       struct mask_table *table);

/* Where definitions come from. */
struct sources {
	const char *installed_tree;
	const char *user_tree;	/* may be NULL */
	const char *lower_tree; /* $OPROFILE_EVENTS_DIR if that is not user_tree; may be NULL */
	bool is_for_oprofile;	/* OProfile's names win over opev's. Set it before sources_find() */
	const char *stock_trees[3]; /* where OProfile may then be installed; each may be NULL */
	/*
	 * Lowest first; the last `named_files` came from the caller. Each is read once, and copied
	 * for every kind of core: it may be a pipe.
	 */
	LIST_OF(struct line_reader) files;
	size_t named_files;
};

/* Finds the trees, and reads the drop-in files and those that are named. */
int sources_find(struct sources *sources, const struct opev_opts *opts, struct arena *arena,
		 struct fault *fault);

/* False if either is NULL. */
bool tree_has_folder(const char *tree, const char *name);

/* Whom the definitions are for. */
struct scope {
	const char *const *names; /* the CPU's, NULL-terminated */
	const char *first_name;	  /* the one that the user chose, or NULL */
	const char *folder;	  /* in the installed tree; may be NULL */
	/* Comma lists: what this kind of core's PMU is called, and what any core's is. */
	const char *own_pmus, *core_pmus;
	const char *const *families; /* NULL-terminated */
};

/* Bad lines go to `reporter`. Only a file that cannot be read at all is a failure. */
int load_layers(struct parser *parser, const struct sources *sources, const struct scope *scope,
		struct reporter reporter);

/* Adds the shipped sets, and the portable names in them, to the end of the installed layer. */
int load_portable(struct parser *parser, const struct sources *sources, const struct scope *scope,
		  struct reporter reporter);

/*
 * Reads what OProfile calls this CPU's events into `names`. Their masks join the definitions, in
 * the parser's layer.
 */
int load_oprofile_names(struct parser *parser, const struct sources *sources,
			const struct scope *scope, struct table *names);

#endif
