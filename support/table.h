/* SPDX-License-Identifier: MIT */
/* The one hash table, in two forms: a table finds the caller's items by name, and a pool by key. */
#ifndef OPEV_SUPPORT_TABLE_H
#define OPEV_SUPPORT_TABLE_H

#include "support/arena.h"
#include "support/text.h"

struct hash_slot;

struct hash_slots {
	struct hash_slot *slots;
	size_t capacity, used;
};

/* The first member of whatever a table holds. */
struct table_item {
	const char *name;
	struct table_item *next;       /* in the table */
	struct table_item *next_alike; /* in the chain */
	struct table_item *last_alike; /* only in the head of a chain */
};

/* Items in the order added. Names that fold() alike share one chain. All zeros is empty. */
struct table {
	struct table_item *first, *last;
	struct hash_slots index;
};

int table_add(struct table *table, struct arena *arena, struct table_item *item);

/* The head of the chain for `name`, or NULL. */
void *table_find(const struct table *table, struct span name);

#define TABLE_FOR_EACH(type, variable, table)                                                      \
	for (const type *(variable) = (const type *)(table)->first; (variable);                    \
	     (variable) = (const type *)(variable)->item.next)

/*
 * Items that never move, so that equal keys can be compared by address. An item is a struct that
 * ends in its key, which is compared byte by byte and so must have no padding. All zeros is an
 * empty pool of bare keys.
 */
struct pool {
	size_t key_offset;
	void **items; /* oldest first */
	size_t count;
	struct hash_slots index;
	struct arena arena, slot_arena; /* apart, so that the old slots can be given back */
};

#define POOL_OF(type, key_member) ((struct pool){ .key_offset = offsetof(type, key_member) })

/* Oldest first. The pool must not grow meanwhile. */
#define POOL_FOR_EACH(type, variable, pool)                                                        \
	for (__typeof__(type) *(variable), *const *variable##_at =                                 \
						   (__typeof__(type) *const *)(pool)->items;       \
	     variable##_at &&                                                                      \
	     variable##_at < (__typeof__(type) *const *)(pool)->items + (pool)->count &&           \
	     ((variable) = *variable##_at, true);                                                  \
	     variable##_at++)

/* The item with this key, or NULL if memory runs out. In a new one, all but the key is zero. */
void *pool_intern(struct pool *pool, const void *key, size_t key_size);
void *pool_find(const struct pool *pool, const void *key, size_t key_size);
/* For a pool of bare keys. NULL gives NULL. */
const char *pool_string(struct pool *pool, const char *text);
void pool_free(struct pool *pool);

#endif
