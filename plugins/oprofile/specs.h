/* SPDX-License-Identifier: MIT */
/* Decides which specs are opev's, and collects an entry for each. */
#ifndef OPEV_PLUGINS_OPROFILE_SPECS_H
#define OPEV_PLUGINS_OPROFILE_SPECS_H

#include "plugins/common/hint.h"
#include "plugins/oprofile/entry.h"

#include <opev-spec.h>

struct specs {
	struct stock *stock;
	struct opev_ctx *ctx;
	struct opev_opts opts;	    /* what `ctx` was made from */
	struct opev_ctx *with_tree; /* also knows OProfile's names; made when first needed */
	struct hint hint;
	bool has_count;		  /* specs are NAME:COUNT... */
	bool is_opened;		  /* the program opens the events */
	bool is_never_rewritten;  /* it may open them by their bare names */
	const char *without_user; /* a spec that leaves user mode out, or NULL */
	struct entry *entries, *last;
};

/* The spec as OProfile should get it, or NULL once the reason is reported. */
const char *specs_rewrite(struct specs *specs, const struct opev_spec *typed);

/* Adds an entry for each event in opev's files that OProfile can count. Returns 0 or -1. */
int specs_add_all(struct specs *specs);

void specs_free(struct specs *specs);

#endif
