/* SPDX-License-Identifier: MIT */
/* The files that were mapped, and which build of each it was. */
#ifndef OPEV_TOOLS_RECORD_IMAGES_H
#define OPEV_TOOLS_RECORD_IMAGES_H

#include "tools/record/writer.h"
#include "tools/session/build_id.h"

/* Start with { 0 }. */
struct images {
	void *by_name; /* for tsearch() */
	struct image *newest;
};

/* Gives the mapping a build id if it lacks one and its file is still there, and notes the id. */
void images_identify(struct images *images, struct perfdata_mmap2 *mapping, const char *name);
/* `mode` is a PERF_RECORD_MISC_ value. */
void images_add(struct images *images, const char *name, uint16_t mode, const struct build_id *id);

/* The contents of PERFDATA_FEATURE_BUILD_ID. */
void images_write(const struct images *images, struct writer *writer);
void images_free(struct images *images);

void mapping_set_build_id(struct perfdata_mmap2 *mapping, const struct build_id *id);

#endif
