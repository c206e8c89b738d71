/* SPDX-License-Identifier: MIT */
/* A set of items that never move, so that equal keys can be compared by address. */
#ifndef OPEV_TOOLS_PERFDATA_POOL_H
#define OPEV_TOOLS_PERFDATA_POOL_H

#include "support/table.h"
#include "tools/common/cli.h"

/* The place for one more item in an array that has only ever grown this way. */
#define APPEND(array, count)                                                                       \
	(*((array) = cli_must(array_with_room((array), (count), sizeof(__typeof__(*(array))))),    \
	   &(array)[(count)++]))

/* -1, 0 or 1, for sorting. */
static inline int compare_numbers(uint64_t left, uint64_t right)
{
	return (left > right) - (left < right);
}

#endif
