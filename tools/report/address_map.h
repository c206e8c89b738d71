/* SPDX-License-Identifier: MIT */
/*
 * Address spaces as they were at every moment. A change makes a new version that shares most of
 * a tree with the old one, so a fork costs nothing and a mapping costs a few nodes.
 */
#ifndef OPEV_TOOLS_REPORT_ADDRESS_MAP_H
#define OPEV_TOOLS_REPORT_ADDRESS_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct image;
struct address_node;

struct code_mapping {
	uint64_t start, end;
	uint64_t offset; /* of `start` in the image */
	struct image *image;
	bool may_be_generated;
};

/* Starts as all zeros. */
struct address_maps {
	struct address_node *nodes;
	size_t count;
	size_t shared_count; /* nodes below this belong to finished versions */
	uint64_t random;
};

typedef uint32_t address_map;
#define EMPTY_ADDRESS_MAP ((address_map)0)

/* A version of `map` in which `mapping`, which must stay in place, replaces what it overlaps. */
address_map address_map_with(struct address_maps *maps, address_map map,
			     const struct code_mapping *mapping);
const struct code_mapping *address_map_find(const struct address_maps *maps, address_map map,
					    uint64_t address);
void address_maps_free(struct address_maps *maps);

#endif
