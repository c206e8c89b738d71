/* SPDX-License-Identifier: MIT */
/* Sorted arrays of structs whose first member is a uint64_t, their start. */
#ifndef OPEV_TOOLS_COMMON_SORTED_H
#define OPEV_TOOLS_COMMON_SORTED_H

#include <stddef.h>
#include <stdint.h>

/* -1, 0 or 1. gcc 12 for arm64 can compile a difference of comparisons as a signed test. */
static inline int compare_numbers(uint64_t left, uint64_t right)
{
	return left < right ? -1 : left > right;
}

/* For qsort(). */
static inline int compare_starts(const void *left, const void *right)
{
	return compare_numbers(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* For bsearch(), among items whose second member is their end. */
static inline int compare_to_range(const void *wanted, const void *item)
{
	const uint64_t value = *(const uint64_t *)wanted, *const range = item;

	return value < range[0] ? -1 : value >= range[1];
}

/* How many of the items start at `value` or before it. */
static inline size_t count_started(const void *items, size_t count, size_t size, uint64_t value)
{
	size_t low = 0;

	while (low < count) {
		const size_t middle = low + (count - low) / 2;

		if (*(const uint64_t *)((const char *)items + middle * size) <= value)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

#endif
