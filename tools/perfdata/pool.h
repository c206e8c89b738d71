/* SPDX-License-Identifier: MIT */
/* A set of items that never move, so that equal keys can be compared by address. */
#ifndef OPEV_TOOLS_PERFDATA_POOL_H
#define OPEV_TOOLS_PERFDATA_POOL_H

#include "tools/common/cli.h"

#include <stddef.h>
#include <stdint.h>

struct pool_slot;
struct pool_block;

/* An item is a struct that ends in its key, which must have no padding. */
struct pool {
	size_t key_offset;
	void **items; /* oldest first */
	size_t count;
	struct pool_slot *slots;
	size_t slot_count;
	struct pool_block *block;
};

#define POOL_OF(type, key_member) ((struct pool){ .key_offset = offsetof(type, key_member) })

/* The item with this key. In a new one, all but the key is zero. */
void *pool_intern(struct pool *pool, const void *key, size_t key_size)
	__attribute__((returns_nonnull));
void *pool_find(const struct pool *pool, const void *key, size_t key_size);
/* For a pool that was initialised to zero. NULL gives NULL. */
const char *pool_string(struct pool *pool, const char *text);
void pool_free(struct pool *pool);

/* The place for one more item in an array that has only ever grown this way. */
#define APPEND(array, count)                                                                       \
	(*((array) = cli_must(array_with_room((array), (count), sizeof(__typeof__(*(array))))),    \
	   &(array)[(count)++]))

/* -1, 0 or 1, for sorting. */
static inline int compare_numbers(uint64_t left, uint64_t right)
{
	return (left > right) - (left < right);
}

#endif
