/* SPDX-License-Identifier: MIT */
/* Finds the function at an address. */
#include "tools/symbols/binary.h"

#include <stdlib.h>

/*
 * An old version, as in "cfree@GLIBC_2.2.5"; the alias by which glibc calls itself; or the name of
 * a system call for 32-bit programs.
 */
static bool is_obscure(const char *name)
{
	return (strchr(name, '@') && !strstr(name, "@@")) ||
	       strncmp(name, "__GI_", strlen("__GI_")) == 0 ||
	       strncmp(name, "__ia32_", strlen("__ia32_")) == 0 ||
	       strncmp(name, "__s390_", strlen("__s390_")) == 0;
}

static int compare_aliases(const struct symbol *left, const struct symbol *right)
{
	if (!left->name || !right->name)
		return !left->name - !right->name;

	const int preferences[] = {
		right->is_sized - left->is_sized,
		compare_numbers(right->end, left->end),
		is_obscure(left->name) - is_obscure(right->name),
		compare_numbers(strspn(left->name, "_"), strspn(right->name, "_")),
		right->is_global - left->is_global,
		left->is_weak - right->is_weak,
	};

	for (size_t i = 0; i < ARRAY_LENGTH(preferences); i++)
		if (preferences[i])
			return preferences[i];
	return strcmp(left->name, right->name);
}

static int compare_symbols(const void *left_symbol, const void *right_symbol)
{
	const struct symbol *const left = left_symbol, *const right = right_symbol;

	return left->start == right->start ? compare_aliases(left, right)
					   : compare_numbers(left->start, right->start);
}

bool symbol_is_preferred(const struct symbol *symbol, const struct symbol *alias)
{
	return compare_aliases(symbol, alias) < 0;
}

void symbol_table_sort(struct symbol_table *table)
{
	if (table->count == 0)
		return;
	qsort(table->items, table->count, sizeof(*table->items), compare_symbols);

	struct symbol *kept = table->items;

	for (const struct symbol *next = kept + 1; next < table->items + table->count; next++) {
		const bool is_label_inside = kept->is_sized && next->start < kept->end &&
					     (!next->is_sized || next->end <= kept->end);

		if (next->start == kept->start || is_label_inside)
			continue;
		if (kept->end > next->start)
			kept->end = next->start;
		*++kept = *next;
	}
	table->count = (size_t)(kept - table->items) + 1;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	if (table->count == 0)
		return NULL;

	const struct symbol *const found = bsearch(&address, table->items, table->count,
						   sizeof(*table->items), compare_to_range);

	return found && found->name ? found : NULL;
}

void symbol_table_mark_start(struct symbol_table *table, uint64_t address)
{
	const struct symbol *const found = symbol_table_find(table, address);

	if (found && !found->is_sized && found->start < address)
		table->items[found - table->items].end = address;
}
