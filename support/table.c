/* SPDX-License-Identifier: MIT */
#include "support/table.h"

#include <errno.h>

enum { FIRST_CAPACITY = 64 };

struct table_slot {
	uint64_t hash;
	struct table_item *first, *last;
};

/* FNV-1a, with the well-mixed high half brought down to the bits that pick a slot. */
static uint64_t hash_name(struct span name)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < name.length; i++)
		hash = (hash ^ (unsigned char)fold(name.start[i])) * UINT64_C(0x100000001b3);
	return hash ^ (hash >> 32);
}

static struct table_slot *find_slot(const struct table *table, uint64_t hash, struct span name)
{
	for (uint64_t i = hash;; i++) {
		struct table_slot *const slot = &table->slots[i & (table->capacity - 1)];

		if (!slot->first || (slot->hash == hash && span_matches(name, slot->first->name)))
			return slot;
	}
}

static int grow(struct table *table, struct arena *arena)
{
	const struct table old = *table;
	const size_t capacity = old.capacity ? 2 * old.capacity : FIRST_CAPACITY;
	struct table_slot *const slots = arena_alloc(arena, capacity * sizeof(*slots));

	if (!slots)
		return -ENOMEM;
	table->slots = slots;
	table->capacity = capacity;
	/* The names are known to differ. Reading each would be a cache miss in a large table. */
	for (size_t i = 0; i < old.capacity; i++) {
		uint64_t place = old.slots[i].hash;

		if (!old.slots[i].first)
			continue;
		while (slots[place & (capacity - 1)].first)
			place++;
		slots[place & (capacity - 1)] = old.slots[i];
	}
	return 0;
}

int table_add(struct table *table, struct arena *arena, struct table_item *item)
{
	if (4 * table->used >= 3 * table->capacity && grow(table, arena) < 0)
		return -ENOMEM;

	const struct span name = span_of(item->name);
	const uint64_t hash = hash_name(name);
	struct table_slot *const slot = find_slot(table, hash, name);

	if (slot->first) {
		slot->last->next_alike = item;
	} else {
		*slot = (struct table_slot){ .hash = hash, .first = item };
		table->used++;
	}
	slot->last = item;
	*(table->last ? &table->last->next : &table->first) = item;
	table->last = item;
	return 0;
}

void *table_find(const struct table *table, struct span name)
{
	return table->capacity ? find_slot(table, hash_name(name), name)->first : NULL;
}
