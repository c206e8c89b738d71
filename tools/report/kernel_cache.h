/* SPDX-License-Identifier: MIT */
/*
 * The running kernel takes longer to print its symbols than a report takes for all the rest, so
 * they are kept between reports. Only their distances from an anchor are: where the kernel was
 * loaded is a secret, and changes at each boot.
 */
#ifndef OPEV_TOOLS_REPORT_KERNEL_CACHE_H
#define OPEV_TOOLS_REPORT_KERNEL_CACHE_H

#include "tools/report/profile.h"
#include "tools/report/symbol_table.h"

struct kernel_cache {
	void *bytes; /* which hold the names */
	size_t size;
};

/* False if there is no sound file for this build. */
bool kernel_cache_load(struct kernel_cache *cache, const char *build_id);
/* Fills and sorts `table` with just the symbols of a list of locations, which count from `base`. */
void kernel_cache_pick(const struct kernel_cache *cache, uint64_t anchor,
		       const struct location *locations, uint64_t base, struct symbol_table *table);
void kernel_cache_free(struct kernel_cache *cache);

/* `table` must be sorted. A failure only makes the next report slower. */
void kernel_cache_store(const char *build_id, uint64_t anchor, const struct symbol_table *table);

#endif
