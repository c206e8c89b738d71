/* SPDX-License-Identifier: MIT */
#include "tools/profile/history.h"

#include <stdlib.h>

/* In a treap. The mapping holds from `start` until its own end or the next node. */
struct address_node {
	uint64_t start;
	const struct code_mapping *mapping;
	address_map lower, higher;
	uint32_t priority;
};

struct halves {
	address_map lower, higher;
};

static address_map add_node(struct address_maps *maps, struct address_node node)
{
	LIST_ADD(NULL, maps, node);
	return (address_map)(maps->count - 1);
}

static address_map new_node(struct address_maps *maps, uint64_t start,
			    const struct code_mapping *mapping)
{
	maps->random = maps->random * UINT64_C(6364136223846793005) + 1;
	return add_node(maps, (struct address_node){ .start = start,
						     .mapping = mapping,
						     .priority = (uint32_t)(maps->random >> 32) });
}

static address_map writable(struct address_maps *maps, address_map node)
{
	return node < maps->shared_count ? add_node(maps, maps->items[node]) : node;
}

/* Parts the nodes below `address` from the rest. */
static struct halves split(struct address_maps *maps, address_map root, uint64_t address)
{
	struct halves halves = { EMPTY_ADDRESS_MAP, EMPTY_ADDRESS_MAP };

	if (root == EMPTY_ADDRESS_MAP)
		return halves;
	root = writable(maps, root);
	if (maps->items[root].start < address) {
		halves = split(maps, maps->items[root].higher, address);
		maps->items[root].higher = halves.lower;
		halves.lower = root;
	} else {
		halves = split(maps, maps->items[root].lower, address);
		maps->items[root].lower = halves.higher;
		halves.higher = root;
	}
	return halves;
}

static address_map join(struct address_maps *maps, address_map lower, address_map higher)
{
	if (lower == EMPTY_ADDRESS_MAP || higher == EMPTY_ADDRESS_MAP)
		return lower == EMPTY_ADDRESS_MAP ? higher : lower;
	if (maps->items[lower].priority > maps->items[higher].priority) {
		const address_map child = join(maps, maps->items[lower].higher, higher);

		lower = writable(maps, lower);
		maps->items[lower].higher = child;
		return lower;
	}

	const address_map child = join(maps, lower, maps->items[higher].lower);

	higher = writable(maps, higher);
	maps->items[higher].lower = child;
	return higher;
}

address_map address_map_with(struct address_maps *maps, address_map map,
			     const struct code_mapping *mapping)
{
	if (mapping->end <= mapping->start)
		return map;
	if (maps->count == 0)
		new_node(maps, 0, NULL); /* takes the number of the empty map */
	maps->shared_count = maps->count;

	const struct code_mapping *const following = address_map_find(maps, map, mapping->end);
	const struct halves halves = split(maps, map, mapping->start);
	address_map higher = split(maps, halves.higher, mapping->end).higher;

	if (following) {
		higher = split(maps, higher, mapping->end + 1).higher;
		higher = join(maps, new_node(maps, mapping->end, following), higher);
	}
	higher = join(maps, new_node(maps, mapping->start, mapping), higher);
	return join(maps, halves.lower, higher);
}

const struct code_mapping *address_map_find(const struct address_maps *maps, address_map map,
					    uint64_t address)
{
	const struct code_mapping *found = NULL;

	while (map != EMPTY_ADDRESS_MAP) {
		const struct address_node *const node = &maps->items[map];

		if (node->start <= address)
			found = node->mapping;
		map = node->start <= address ? node->higher : node->lower;
	}
	return found && address < found->end ? found : NULL;
}
