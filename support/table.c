/* SPDX-License-Identifier: MIT */
#include "support/table.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

struct hash_slot {
	void *item;
	uint32_t hash, key_size;
};

/* The well-mixed high half is brought down to the bits that pick a slot. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static inline uint32_t hash_of(const char *key, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), key += sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | (unsigned char)*key++;
	return (uint32_t)mix(hash, word);
}

static uint32_t hash_name(struct span name)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < name.length; i++)
		hash = (hash ^ (unsigned char)fold(name.start[i])) * UINT64_C(0x100000001b3);
	return (uint32_t)mix(hash, name.length);
}

/* Most keys are two words that were stored a moment ago, which memcmp()'s wide loads wait for. */
static inline bool is_equal(const char *left, const char *right, size_t size)
{
	size_t i = 0;

	for (; size - i >= sizeof(uint64_t); i += sizeof(uint64_t))
		if (memcmp(left + i, right + i, sizeof(uint64_t)) != 0)
			return false;
	return i == size || memcmp(left + i, right + i, size - i) == 0;
}

/*
 * The key's slot, or the empty one where it belongs. With no pool, the slots are a table's. As a
 * call it would add a twelfth to the instructions of a report.
 */
__attribute__((always_inline)) static inline struct hash_slot *
probe(const struct hash_slots *index, const struct pool *pool, struct span key, uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct hash_slot *const slot = &index->slots[i & (index->capacity - 1)];

		if (!slot->item)
			return slot;
		if (slot->hash != hash || slot->key_size != key.length)
			continue;
		if (pool ? is_equal((char *)slot->item + pool->key_offset, key.start, key.length)
			 : span_matches(key, ((struct table_item *)slot->item)->name))
			return slot;
	}
}

static int make_room(struct hash_slots *index, struct arena *arena)
{
	const size_t capacity = index->capacity ? 2 * index->capacity : FIRST_CAPACITY;
	struct hash_slot *const slots = arena_alloc(arena, capacity * sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	for (size_t old = 0; old < index->capacity; old++) {
		size_t i = index->slots[old].hash;

		if (!index->slots[old].item)
			continue;
		while (slots[i & (capacity - 1)].item)
			i++;
		slots[i & (capacity - 1)] = index->slots[old];
	}
	index->slots = slots;
	index->capacity = capacity;
	return 0;
}

int table_add(struct table *table, struct arena *arena, struct table_item *item)
{
	if (4 * table->index.used >= 3 * table->index.capacity &&
	    make_room(&table->index, arena) < 0)
		return -ENOMEM;

	const struct span name = span_of(item->name);
	const uint32_t hash = hash_name(name);
	struct hash_slot *const slot = probe(&table->index, NULL, name, hash);
	struct table_item *const head = slot->item ? slot->item : item;

	if (slot->item)
		head->last_alike->next_alike = item;
	else
		table->index.used++;
	*slot = (struct hash_slot){ head, hash, (uint32_t)name.length };
	head->last_alike = item;
	*(table->last ? &table->last->next : &table->first) = item;
	table->last = item;
	return 0;
}

void *table_find(const struct table *table, struct span name)
{
	return table->first ? probe(&table->index, NULL, name, hash_name(name))->item : NULL;
}

void *pool_intern(struct pool *pool, const void *key, size_t key_size)
{
	if (2 * pool->count >= pool->index.capacity) {
		struct arena larger = { 0 };

		if (make_room(&pool->index, &larger) < 0)
			return NULL;
		arena_release(&pool->slot_arena);
		pool->slot_arena = larger;
	}

	const uint32_t hash = hash_of(key, key_size);
	struct hash_slot *const slot =
		probe(&pool->index, pool, (struct span){ key, key_size }, hash);

	if (!slot->item) {
		char *const item = arena_alloc(&pool->arena, pool->key_offset + key_size);

		if (!item || LIST_ADD(NULL, pool, item) < 0)
			return NULL;
		memcpy(item + pool->key_offset, key, key_size);
		*slot = (struct hash_slot){ item, hash, (uint32_t)key_size };
	}
	return slot->item;
}

void *pool_find(const struct pool *pool, const void *key, size_t key_size)
{
	const struct span bytes = { key, key_size };

	return pool->count ? probe(&pool->index, pool, bytes, hash_of(key, key_size))->item : NULL;
}

const char *pool_string(struct pool *pool, const char *text)
{
	return text ? pool_intern(pool, text, strlen(text) + 1) : NULL;
}

void pool_free(struct pool *pool)
{
	arena_release(&pool->arena);
	arena_release(&pool->slot_arena);
	free(pool->items);
	*pool = (struct pool){ .key_offset = pool->key_offset };
}
