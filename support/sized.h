/* SPDX-License-Identifier: MIT */
/* Structs that carry their size, as they pass between a caller and a library of another release. */
#ifndef OPEV_SUPPORT_SIZED_H
#define OPEV_SUPPORT_SIZED_H

#include <stdbool.h>
#include <string.h>

/* Copies what fits and clears the rest. False, with nothing done, if more than that is set. */
static inline bool copy_sized(void *to, size_t to_size, const void *from, size_t from_size)
{
	for (size_t i = to_size; i < from_size; i++)
		if (((const char *)from)[i])
			return false;
	memset(to, 0, to_size);
	memcpy(to, from, to_size < from_size ? to_size : from_size);
	return true;
}

#endif
