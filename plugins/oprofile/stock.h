/* SPDX-License-Identifier: MIT */
/* The installed OProfile: its programs, and its event files for one CPU. */
#ifndef OPEV_PLUGINS_OPROFILE_STOCK_H
#define OPEV_PLUGINS_OPROFILE_STOCK_H

#include <opev-plugin.h>

#include <stdio.h>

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
	struct opev_launch *launch;
	const char *tree;
	/* Those that may describe the CPU, best first. OProfile makes its own choice. */
	const char *folders[MAX_FOLDERS];
	size_t folder_count;
	enum scheme scheme;
	void *event_names, *mask_names; /* trees of tsearch() */
};

/*
 * Finds the tree, and the program if it is hidden by a link to opev. For a program that is not
 * OProfile's, the tree is that of the ophelp on the PATH. Returns 0 or -1.
 */
int stock_find(struct stock *stock, struct opev_launch *launch, bool is_stock_program);

/* Reads the folders that go by one of the CPU's names. Returns 0 or -1. */
int stock_read(struct stock *stock, const struct opev_ctx *ctx);
void stock_free(struct stock *stock);

bool stock_has_event(const struct stock *stock, const char *name);
bool stock_has_mask(const struct stock *stock, const char *name);

/* Copies ROOT/FOLDER/FILE to `out` with its includes expanded. Returns 0 or -1. */
int stock_copy(struct stock *stock, const char *root, const char *folder, const char *file,
	       FILE *out);

#endif
