/* SPDX-License-Identifier: MIT */
/* Items by name, in the order added. Names that fold() alike share one chain. */
#ifndef OPEV_SUPPORT_TABLE_H
#define OPEV_SUPPORT_TABLE_H

#include "support/arena.h"
#include "support/text.h"

/* The first member of whatever a table holds. */
struct table_item {
	const char *name;
	struct table_item *next;       /* in the table */
	struct table_item *next_alike; /* in the chain */
};

struct table_slot;

/* All zeros is an empty table. */
struct table {
	struct table_item *first, *last;
	struct table_slot *slots;
	size_t capacity, used;
};

int table_add(struct table *table, struct arena *arena, struct table_item *item);

/* The head of the chain for `name`, or NULL. */
void *table_find(const struct table *table, struct span name);

#define TABLE_FOR_EACH(type, variable, table)                                                      \
	for (const type *(variable) = (const type *)(table)->first; (variable);                    \
	     (variable) = (const type *)(variable)->item.next)

#endif
