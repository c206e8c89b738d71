/* SPDX-License-Identifier: MIT */
/* The one place that talks to libpfm4, which is loaded when the first table is asked for. */
#ifndef OPEV_HOST_LIBPFM_H
#define OPEV_HOST_LIBPFM_H

#include "base/bits.h"
#include "support/table.h"

struct libpfm_mask {
	const char *name, *description;
};

struct libpfm_event {
	struct table_item item;
	const struct libpfm_table *table;
	const char *description;
	int index;
	bool has_masks_read;
	LIST_OF(struct libpfm_mask) masks;
};

struct libpfm_table {
	const char *name;
	struct table events;
	bool is_core, is_present;
};

struct libpfm_code {
	uint32_t type;
	uint64_t config[CONFIG_WORDS];
};

/*
 * Reads the table of the named PMU, or with NULL, of the core PMU that libpfm4 detects.
 * -ENOENT if there is none; -ELIBACC if libpfm4 cannot be loaded.
 */
int libpfm_read_table(struct arena *arena, const char *pmu, struct libpfm_table **out);

/* Fills in event->masks. */
int libpfm_read_masks(struct arena *arena, struct libpfm_event *event);

/* Encodes "pmu::EVENT:MASK...". Returns NULL, or libpfm4's reason for refusing. */
const char *libpfm_encode(const char *spec, struct libpfm_code *code);

#endif
