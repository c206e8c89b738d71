/* SPDX-License-Identifier: MIT */
/* Names come from files and from other people's processes, and may hold any byte. */
#ifndef OPEV_TOOLS_PERFDATA_PRINTABLE_H
#define OPEV_TOOLS_PERFDATA_PRINTABLE_H

#include "tools/common/cli.h"
#include "tools/perfdata/pool.h"

/* A copy, to be freed, with \xNN for each byte that is not part of a printable character. */
char *text_printable(const char *text);

/* A formatted text, kept in `strings`. */
const char *text_format(struct pool *strings, const char *format, ...) PRINTF_LIKE(2);
/* A build id in hexadecimal, kept in `strings`; NULL if it is empty or all zeros. */
const char *text_build_id(struct pool *strings, const unsigned char *bytes, size_t size);
/* What follows the last slash. */
const char *text_base_name(const char *path);

#endif
