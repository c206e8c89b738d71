/* SPDX-License-Identifier: MIT */
/*
 * The symbols of the kernel, or of one module. The running kernel takes longer to print them than a
 * report takes for all the rest, so they are kept between reports, in the form that is searched.
 */
#ifndef OPEV_TOOLS_SYMBOLS_KERNEL_TABLE_H
#define OPEV_TOOLS_SYMBOLS_KERNEL_TABLE_H

#include "support/kallsyms.h"
#include "tools/symbols/binary.h"

/* Start with { 0 }. Then load it, or add to it and finish it. */
struct kernel_table {
	struct kernel_symbol *items;
	size_t count;
	char *names;
	size_t names_size, names_room;
	uint64_t origin; /* from which the symbols' starts are counted */
	void *file;	 /* the mapping that has the symbols and names, if they were loaded */
	size_t file_size;
};

void kernel_table_add(struct kernel_table *table, const struct kallsyms_entry *entry);
/* `text_end` is the address of one of the symbols, from which on none counts; or 0. */
void kernel_table_finish(struct kernel_table *table, uint64_t text_end);
void kernel_table_free(struct kernel_table *table);

/*
 * A file has only the distances from `anchor`: where the kernel was loaded is a secret, and changes
 * at each boot. A failure to store only makes the next report slower.
 */
void kernel_table_store(struct kernel_table *table, const char *path, uint64_t anchor);
bool kernel_table_load(struct kernel_table *table, const char *path, uint64_t anchor);

/* One without a name if there is none. */
struct symbol kernel_table_find(const struct kernel_table *table, uint64_t address);

#endif
