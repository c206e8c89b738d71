/* SPDX-License-Identifier: MIT */
/* Parsed specs, with the launch's way with memory: if it runs out, opev exits. */
#ifndef OPEV_PLUGINS_COMMON_SPECS_H
#define OPEV_PLUGINS_COMMON_SPECS_H

#include <opev-plugin.h>

#include <opev-private.h>

/*
 * The list with its sets expanded: `list` itself if it has none. NULL once the reason is
 * reported.
 */
const char *spec_without_sets(struct opev_launch *launch, struct opev_ctx *ctx, const char *list);

/* Release the list with opev_spec_free(). */
struct opev_spec *spec_list(struct opev_launch *launch, const char *text, unsigned flags);

/* As opev_spec_write(), into memory that the launch owns. */
const char *spec_edited(struct opev_launch *launch, const struct opev_spec *spec,
			opev_part_fn *edit, void *user, const char *word);

/* The words that follow the name, to which those after a dot belong. */
const struct opev_part *const *spec_modifiers(const struct opev_spec *spec);

/* The spec without them. */
const char *spec_name(struct opev_launch *launch, const struct opev_spec *spec);

#endif
