/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_COMMON_UTF8_H
#define OPEV_TOOLS_COMMON_UTF8_H

#include <stdio.h>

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
