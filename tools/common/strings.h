/* SPDX-License-Identifier: MIT */
/* Names come from files and from other people's processes, and may hold any byte. */
#ifndef OPEV_TOOLS_COMMON_STRINGS_H
#define OPEV_TOOLS_COMMON_STRINGS_H

#include "support/table.h"
#include "tools/common/cli.h"
#include "tools/common/sorted.h"
#include <stdio.h>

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

/* The bytes in the character that starts `text`, or 0 if they are not UTF-8. */
size_t utf8_length(const char *text);
/* The columns that `text` takes on a terminal, once it is made printable. */
size_t utf8_width(const char *text);

/*
 * Writes `text` with \xNN for each byte that is not part of a printable character, or of `kept`.
 * Names come from files and from other people's processes, and may hold a terminal's commands.
 */
void utf8_write_printable(FILE *stream, const char *text, const char *kept);

#endif
