/* SPDX-License-Identifier: MIT */
/* Files that opev keeps for later reports, in $XDG_CACHE_HOME/opev, each named by a build id. */
#ifndef OPEV_TOOLS_COMMON_CACHE_H
#define OPEV_TOOLS_COMMON_CACHE_H

#include <stdbool.h>
#include <stdint.h>

#define CACHE_BINARIES "binaries"
#define CACHE_KERNELS "kernels"

/* Where such a file is or would be; to be freed. NULL if the user has no home. */
char *cache_path(const char *kind, const char *build_id);

/* It fails if it could not write all of the contents. */
typedef int cache_fill_fn(void *user, int fd);

/* Makes the file appear whole or not at all. */
int cache_store(const char *path, cache_fill_fn *fill, void *user);

/* The most bytes of binaries to keep, from $OPEV_CACHE_MIB. Fails once the reason is printed. */
int cache_limit(uint64_t *bytes);
/* Whether the binary is kept. If so it becomes the newest. */
bool cache_renew_binary(const char *build_id);
/* Copies a binary, and drops the oldest to stay within `limit`. Fails with -EFBIG if it cannot. */
int cache_keep_binary(int fd, const char *build_id, uint64_t limit);

#endif
