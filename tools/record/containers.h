/* SPDX-License-Identifier: MIT */
/* Copies the binaries that only a container has to the cache, since they go when it does. */
#ifndef OPEV_TOOLS_RECORD_CONTAINERS_H
#define OPEV_TOOLS_RECORD_CONTAINERS_H

#include "support/table.h"
#include "tools/perfdata/build_id.h"

/* Start with { 0 }. */
struct contained_files {
	struct pool seen; /* build ids */
	struct {
		struct contained_file {
			struct build_id id;
			int fd;
		} * items;
		size_t count;
	} held;
	size_t left_out;
};

/* Holds the file open if its path leads to something else here, or to nothing. */
void contained_files_note(struct contained_files *files, const struct perfdata_mmap2 *mapping,
			  const char *name);
/* Copying waits until sampling is over. Warns of the files that it could not keep. */
void contained_files_keep(struct contained_files *files, bool is_quiet);
void contained_files_free(struct contained_files *files);

#endif
