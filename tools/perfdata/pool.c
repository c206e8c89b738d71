/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/pool.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOT_COUNT = 64, BLOCK_WORDS = 8192 };

struct pool_slot {
	void *item;
	uint32_t hash, key_size;
};

struct pool_block {
	struct pool_block *previous;
	size_t free_words;
	uint64_t words[];
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static inline uint32_t hash_of(const unsigned char *key, size_t size)
{
	uint64_t hash = size, word;

	for (; size >= sizeof(word); size -= sizeof(word), key += sizeof(word)) {
		memcpy(&word, key, sizeof(word));
		hash = mix(hash, word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *key++;
	return (uint32_t)mix(hash, word);
}

/* Most keys are two words that were stored a moment ago, which memcmp()'s wide loads wait for. */
static bool is_equal(const char *left, const char *right, size_t size)
{
	size_t i = 0;

	for (; size - i >= sizeof(uint64_t); i += sizeof(uint64_t))
		if (memcmp(left + i, right + i, sizeof(uint64_t)) != 0)
			return false;
	return i == size || memcmp(left + i, right + i, size - i) == 0;
}

/* The key's slot, or the empty one where it belongs. */
static inline struct pool_slot *probe(const struct pool *pool, const void *key, size_t key_size,
				      uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct pool_slot *const slot = &pool->slots[i & (pool->slot_count - 1)];

		if (!slot->item ||
		    (slot->hash == hash && slot->key_size == key_size &&
		     is_equal((const char *)slot->item + pool->key_offset, key, key_size)))
			return slot;
	}
}

static void add_slots(struct pool *pool)
{
	const size_t count = pool->slot_count ? 2 * pool->slot_count : FIRST_SLOT_COUNT;
	struct pool_slot *const slots = cli_must(calloc(count, sizeof(*slots)));

	for (size_t old = 0; old < pool->slot_count; old++) {
		size_t i = pool->slots[old].hash;

		if (!pool->slots[old].item)
			continue;
		while (slots[i & (count - 1)].item)
			i++;
		slots[i & (count - 1)] = pool->slots[old];
	}
	free(pool->slots);
	pool->slots = slots;
	pool->slot_count = count;
}

static char *allocate(struct pool *pool, size_t size)
{
	const size_t words = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);

	if (!pool->block || pool->block->free_words < words) {
		const size_t capacity = words > BLOCK_WORDS ? words : BLOCK_WORDS;
		struct pool_block *const block =
			cli_must(calloc(1, sizeof(*block) + capacity * sizeof(uint64_t)));

		block->previous = pool->block;
		block->free_words = capacity;
		pool->block = block;
	}
	pool->block->free_words -= words;
	return (char *)&pool->block->words[pool->block->free_words];
}

void *pool_intern(struct pool *pool, const void *key, size_t key_size)
{
	if (2 * pool->count >= pool->slot_count)
		add_slots(pool);

	const uint32_t hash = hash_of(key, key_size);
	struct pool_slot *const slot = probe(pool, key, key_size, hash);

	if (!slot->item) {
		char *const item = allocate(pool, pool->key_offset + key_size);

		memcpy(item + pool->key_offset, key, key_size);
		*slot = (struct pool_slot){ item, hash, (uint32_t)key_size };
		APPEND(pool->items, pool->count) = item;
	}
	return slot->item;
}

void *pool_find(const struct pool *pool, const void *key, size_t key_size)
{
	return pool->count ? probe(pool, key, key_size, hash_of(key, key_size))->item : NULL;
}

const char *pool_string(struct pool *pool, const char *text)
{
	return text ? pool_intern(pool, text, strlen(text) + 1) : NULL;
}

void pool_free(struct pool *pool)
{
	while (pool->block) {
		struct pool_block *const previous = pool->block->previous;

		free(pool->block);
		pool->block = previous;
	}
	free(pool->items);
	free(pool->slots);
	*pool = (struct pool){ .key_offset = pool->key_offset };
}
