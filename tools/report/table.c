/* SPDX-License-Identifier: MIT */
#include "tools/report/table.h"

#include "tools/cli.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOT_COUNT = 64, BLOCK_WORDS = 8192 };

struct table_slot {
	void *item;
	uint32_t hash, key_size;
};

struct table_block {
	struct table_block *previous;
	size_t free_words;
	uint64_t words[];
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static uint32_t hash_of(const unsigned char *key, size_t size)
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

/* The key's slot, or the empty one where it belongs. */
static struct table_slot *probe(const struct table *table, const void *key, size_t key_size,
				uint32_t hash)
{
	for (size_t i = hash;; i++) {
		struct table_slot *const slot = &table->slots[i & (table->slot_count - 1)];

		if (!slot->item ||
		    (slot->hash == hash && slot->key_size == key_size &&
		     memcmp((const char *)slot->item + table->key_offset, key, key_size) == 0))
			return slot;
	}
}

static void add_slots(struct table *table)
{
	const size_t count = table->slot_count ? 2 * table->slot_count : FIRST_SLOT_COUNT;
	struct table_slot *const slots = cli_must(calloc(count, sizeof(*slots)));

	for (size_t old = 0; old < table->slot_count; old++) {
		size_t i = table->slots[old].hash;

		if (!table->slots[old].item)
			continue;
		while (slots[i & (count - 1)].item)
			i++;
		slots[i & (count - 1)] = table->slots[old];
	}
	free(table->slots);
	table->slots = slots;
	table->slot_count = count;
}

static char *allocate(struct table *table, size_t size)
{
	const size_t words = (size + sizeof(uint64_t) - 1) / sizeof(uint64_t);

	if (!table->block || table->block->free_words < words) {
		const size_t capacity = words > BLOCK_WORDS ? words : BLOCK_WORDS;
		struct table_block *const block =
			cli_must(calloc(1, sizeof(*block) + capacity * sizeof(uint64_t)));

		block->previous = table->block;
		block->free_words = capacity;
		table->block = block;
	}
	table->block->free_words -= words;
	return (char *)&table->block->words[table->block->free_words];
}

void *table_intern(struct table *table, const void *key, size_t key_size)
{
	if (2 * table->count >= table->slot_count)
		add_slots(table);

	const uint32_t hash = hash_of(key, key_size);
	struct table_slot *const slot = probe(table, key, key_size, hash);

	if (!slot->item) {
		char *const item = allocate(table, table->key_offset + key_size);

		memcpy(item + table->key_offset, key, key_size);
		*slot = (struct table_slot){ item, hash, (uint32_t)key_size };
		APPEND(table->items, table->count) = item;
	}
	return slot->item;
}

void *table_find(const struct table *table, const void *key, size_t key_size)
{
	return table->count ? probe(table, key, key_size, hash_of(key, key_size))->item : NULL;
}

const char *table_string(struct table *table, const char *text)
{
	return text ? table_intern(table, text, strlen(text) + 1) : NULL;
}

void table_free(struct table *table)
{
	while (table->block) {
		struct table_block *const previous = table->block->previous;

		free(table->block);
		table->block = previous;
	}
	free(table->items);
	free(table->slots);
	*table = (struct table){ .key_offset = table->key_offset };
}

void *array_grow(void *array, size_t count, size_t item_size)
{
	/* The capacity is the next power of two. */
	if (array && (count & (count - 1)))
		return array;
	return cli_must(reallocarray(array, count ? 2 * count : 1, item_size));
}
