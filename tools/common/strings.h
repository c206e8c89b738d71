/* SPDX-License-Identifier: MIT */
/* Names come from files and from other people's processes, and may hold any byte. */
#ifndef OPEV_TOOLS_COMMON_STRINGS_H
#define OPEV_TOOLS_COMMON_STRINGS_H

#include "support/table.h"
#include "tools/common/cli.h"
#include "tools/common/sorted.h"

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
