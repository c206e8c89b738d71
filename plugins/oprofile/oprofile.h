/* SPDX-License-Identifier: MIT */
/* The parts of the plugin for OProfile. */
#ifndef OPEV_PLUGINS_OPROFILE_OPROFILE_H
#define OPEV_PLUGINS_OPROFILE_OPROFILE_H

#include "plugins/common/events.h"
#include "plugins/common/plugin.h"
#include "support/table.h"

#include <stdio.h>

/* ---- stock.c: the installed OProfile's programs, and its event files for one CPU ---- */

/* OProfile's own code looks for this, and a number, at the end of a name under SCHEME_LIBPFM. */
#define GROUP_SUFFIX "_GRP"

enum { MAX_FOLDERS = 8 };

/* How OProfile gets from its files to a perf_event_attr. */
enum scheme {
	SCHEME_CODE,   /* `event:` is the config */
	SCHEME_FLAGS,  /* x86: an event byte, a mask byte and named flags */
	SCHEME_LIBPFM, /* POWER with counter groups: libpfm4 is asked for the name's code */
	SCHEME_NONE,   /* it opens no raw codes */
};

struct stock {
	const char *tree;
	/* Those that may describe the CPU, best first. OProfile makes its own choice. */
	const char *folders[MAX_FOLDERS];
	size_t folder_count;
	enum scheme scheme;
	struct pool event_names, mask_names;
};

/*
 * Finds the tree, and the program if it is hidden by a link to opev. For a program that is not
 * OProfile's, the tree is that of the ophelp on the PATH.
 */
int stock_find(struct stock *stock, bool is_stock_program);

/* Reads the folders that go by one of the CPU's names. */
int stock_read(struct stock *stock, struct opev_ctx *ctx);

bool stock_has_event(const struct stock *stock, const char *name);
bool stock_has_mask(const struct stock *stock, const char *name);

/* Copies ROOT/FOLDER/FILE to `out` with its includes expanded. */
int stock_copy(const char *root, const char *folder, const char *file, FILE *out);

/* ---- entry.c: one of opev's events as OProfile's files can say it ---- */

/* The one mask that each entry has on x86. */
#define MASK_NAME "default"

struct entry {
	const char *name, *description;
	const char *flags; /* for `extra:`; NULL where OProfile takes none */
	uint64_t config, code, mask, min_period;
	unsigned modes; /* enum opev_mode bits */
	struct entry *next;
};

/* Fills in all but the name. Returns why OProfile cannot count the event, or NULL. */
const char *entry_fill(struct entry *entry, const struct stock *stock,
		       const struct opev_plan *plan);

/* A name for `spec` that is safe in OProfile's files, its columns and the shell that it starts. */
const char *entry_name_for(const struct entry *entry, const struct stock *stock, const char *spec);

/*
 * opreport finds an event by its code alone. On x86, OProfile keeps only the code's low bits, so
 * the high ones can tell the entry from every other event that has the code.
 */
void entry_mark_code(struct entry *entry, const struct stock *stock);

/* The spec that selects the entry and its modes. `count` may be NULL. */
const char *entry_spec(const struct entry *entry, const char *count);

/* Writes the entry's part of `file`, which is "events" or "unit_masks". */
void entry_write(const struct entry *entry, const char *file, FILE *out);

/* ---- overlay.c: OPROFILE_EVENTS_DIR replaces the whole tree, so this holds all of it ---- */

/* Has the program see `entries` before its own events. With none, it does nothing. */
int overlay_entries(struct stock *stock, const struct entry *entries);

/* Keeps the entries with a profile, for overlay_session() in a later command. */
int overlay_save(const struct entry *entries, const char *session);
int overlay_session(struct stock *stock, const char *session);

/* ---- specs.c: decides which specs are opev's, and collects an entry for each ---- */

struct specs {
	struct stock *stock;
	struct opev_ctx *ctx;
	struct opev_opts opts;	    /* what `ctx` was made from */
	struct opev_ctx *with_tree; /* also knows OProfile's names; made when first needed */
	bool has_count;		    /* specs are NAME:COUNT... */
	bool is_opened;		    /* the program opens the events */
	bool is_never_rewritten;    /* it may open them by their bare names */
	const char *without_user;   /* a spec that leaves user mode out, or NULL */
	struct entry *entries, *last;
};

/* The spec as OProfile should get it, or NULL once the reason is reported. */
const char *specs_rewrite(struct specs *specs, const struct opev_spec *typed);

/* Adds an entry for each event in opev's files that OProfile can count. */
int specs_add_all(struct specs *specs);

#endif
