/* SPDX-License-Identifier: MIT */
/* The files that were mapped, and which build of each it was. */
#ifndef OPEV_TOOLS_PERFDATA_MAPPED_FILES_H
#define OPEV_TOOLS_PERFDATA_MAPPED_FILES_H

#include "tools/perfdata/build_id.h"
#include "tools/perfdata/writer.h"

/* Start with { 0 }. */
struct mapped_files {
	struct pool all; /* to be freed */
};

/* Gives the mapping a build id if it lacks one and its file is still there, and notes the id. */
void mapped_files_identify(struct mapped_files *files, struct perfdata_mmap2 *mapping,
			   const char *name);
/* `mode` is a PERF_RECORD_MISC_ value. */
void mapped_files_add(struct mapped_files *files, const char *name, uint16_t mode,
		      const struct build_id *id);

/* The contents of PERFDATA_FEATURE_BUILD_ID. */
void mapped_files_write(const struct mapped_files *files, struct writer *writer);

void mapping_set_build_id(struct perfdata_mmap2 *mapping, const struct build_id *id);

#endif
