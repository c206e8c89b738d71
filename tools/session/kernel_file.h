/* SPDX-License-Identifier: MIT */
/* Small files in /proc and /sys. Paths are printf formats. */
#ifndef OPEV_TOOLS_SESSION_KERNEL_FILE_H
#define OPEV_TOOLS_SESSION_KERNEL_FILE_H

#include "tools/cli.h"

/* The whole text, which the caller frees; NULL if the file is unreadable or empty. */
char *kernel_file_text(const char *path, ...) PRINTF_LIKE(1);

/* The number that starts the file, or `otherwise`. */
long kernel_file_number(const char *path, long otherwise);

#endif
