/* SPDX-License-Identifier: MIT */
#ifndef OPEV_SUPPORT_FILE_H
#define OPEV_SUPPORT_FILE_H

#include "support/arena.h"

#include <stdbool.h>

enum { MAX_FILE_MIB = 64 };

/*
 * Reads a file or a pipe into the arena and adds a NUL. Returns a negative errno, which is
 * -EFBIG past MAX_FILE_MIB.
 */
int file_read(struct arena *arena, const char *path, char **text, size_t *length);

/* The trimmed start of a file in /sys or /proc, or NULL if it cannot be read. */
char *file_read_value(struct arena *arena, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));

/* All of such a file, as it is, or NULL. */
char *file_read_text(struct arena *arena, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));

/* The number that starts such a file, or `otherwise`. */
long file_read_number(const char *path, long otherwise);

bool file_exists(const char *path_format, ...) __attribute__((format(printf, 1, 2)));

bool file_is_same(const char *left, const char *right);

/*
 * The names in a folder that do not start with a dot, in order and NULL-terminated. A folder
 * that is not there is empty. Returns NULL, with errno set, on any other failure.
 */
const char **folder_list(struct arena *arena, const char *path_format, ...)
	__attribute__((format(printf, 2, 3)));

/* The folder of tracepoints below `root`, mounted or not; NULL if it cannot be entered. */
const char *tracefs_folder(struct arena *arena, const char *root);

#endif
