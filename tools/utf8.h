/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_UTF8_H
#define OPEV_TOOLS_UTF8_H

#include <stddef.h>

/* The bytes in the character that starts `text`, or 0 if they are not UTF-8. */
size_t utf8_length(const char *text);

#endif
