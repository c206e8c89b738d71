/* SPDX-License-Identifier: MIT */
#include "support/array.h"

#include <stdlib.h>

void *array_with_room(void *items, size_t count, size_t item_size)
{
	/* The capacity is the next power of two. */
	if (items && (count & (count - 1)))
		return items;
	return reallocarray(items, count ? 2 * count : 1, item_size);
}
