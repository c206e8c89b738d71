/* SPDX-License-Identifier: MIT */
/* Files that opev keeps for later reports, in $XDG_CACHE_HOME/opev, each named by a build id. */
#ifndef OPEV_TOOLS_COMMON_CACHE_H
#define OPEV_TOOLS_COMMON_CACHE_H

#define CACHE_BINARIES "binaries"
#define CACHE_KERNELS "kernels"

/* Where such a file is or would be; to be freed. NULL if the user has no home. */
char *cache_path(const char *kind, const char *build_id);

/* It fails if it could not write all of the contents. */
typedef int cache_fill_fn(void *user, int fd);

/* Makes the file appear whole or not at all. */
int cache_store(const char *path, cache_fill_fn *fill, void *user);

#endif
