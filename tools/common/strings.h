/* SPDX-License-Identifier: MIT */
/* Names come from files and from other people's processes, and may hold any byte. */
#ifndef OPEV_TOOLS_COMMON_STRINGS_H
#define OPEV_TOOLS_COMMON_STRINGS_H

#include "support/table.h"
#include "tools/common/cli.h"
#include "tools/common/sorted.h"

/* The place for one more item in an array that has only ever grown this way. */
#define APPEND(array, count)                                                                       \
	(*((array) = cli_must(array_with_room((array), (count), sizeof(__typeof__(*(array))))),    \
	   &(array)[(count)++]))

/* NULL-terminated unless it is empty. */
struct words {
	const char **items;
	size_t count;
};

/* A copy, to be freed, with \xNN for each byte that is not part of a printable character. */
char *text_printable(const char *text);

/* A formatted text, kept in `strings`. */
const char *text_format(struct pool *strings, const char *format, ...) PRINTF_LIKE(2);

/* What follows the last slash. */
const char *text_base_name(const char *path);

#endif
