/* SPDX-License-Identifier: MIT */
/* Finds the function at an address. */
#ifndef OPEV_TOOLS_REPORT_SYMBOL_TABLE_H
#define OPEV_TOOLS_REPORT_SYMBOL_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct symbol {
	uint64_t start, end;
	const char *name; /* NULL only ends the one before */
	bool is_sized;	  /* otherwise the next symbol ends it, if that comes before `end` */
	bool is_global;
};

/* Start with { 0 }, APPEND to it, sort it, and free `symbols`. */
struct symbol_table {
	struct symbol *symbols;
	size_t count;
};

/* Of several names for the same code, keeps the one that a programmer would have called. */
void symbol_table_sort(struct symbol_table *table);
/* After sorting. Some function starts here, so one before it that has no size ends here. */
void symbol_table_mark_start(struct symbol_table *table, uint64_t address);
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

#endif
