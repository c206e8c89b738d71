/* SPDX-License-Identifier: MIT */
/* One of opev's events as OProfile's files can say it. */
#ifndef OPEV_PLUGINS_OPROFILE_ENTRY_H
#define OPEV_PLUGINS_OPROFILE_ENTRY_H

#include "plugins/oprofile/stock.h"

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
const char *entry_spec(const struct entry *entry, struct opev_launch *launch, const char *count);

/* Writes the entry's part of `file`, which is "events" or "unit_masks". */
void entry_write(const struct entry *entry, const char *file, FILE *out);

#endif
