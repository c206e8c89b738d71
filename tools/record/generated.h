/* SPDX-License-Identifier: MIT */
/*
 * Keeps the names of generated code in the profile. The files that have them are in /tmp, perhaps
 * a container's, and are named by a process number that will be used again.
 */
#ifndef OPEV_TOOLS_RECORD_GENERATED_H
#define OPEV_TOOLS_RECORD_GENERATED_H

#include "support/table.h"
#include "tools/perfdata/writer.h"

#include <time.h>

struct generators {
	struct pool processes;
	time_t began;
};

struct generators generators_new(void);
void generators_free(struct generators *generators);

/* These look at a process while it still lives. */
void generators_note_mapping(struct generators *generators, uint32_t pid, const char *name);
void generators_note_fork(struct generators *generators, uint32_t parent, uint32_t child);

/* The contents of PERFDATA_FEATURE_JIT_SYMBOLS. Some programs write their map only as they exit. */
void generators_write(const struct generators *generators, struct writer *writer);

#endif
