/* SPDX-License-Identifier: MIT */
/* Arrays on the heap that grow at their end. The count alone tells the capacity. */
#ifndef OPEV_SUPPORT_ARRAY_H
#define OPEV_SUPPORT_ARRAY_H

#include <stddef.h>

/*
 * Makes room for one more item after `count`, and returns the array, which may have moved.
 * `items` is NULL or an earlier result. If memory runs out it is untouched, and the result is NULL.
 */
void *array_with_room(void *items, size_t count, size_t item_size);

#endif
