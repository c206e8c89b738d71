/* SPDX-License-Identifier: MIT */
/* A perf.data file being written: its header, its attrs, its records and its features. */
#ifndef OPEV_TOOLS_PERFDATA_PERF_OUTPUT_H
#define OPEV_TOOLS_PERFDATA_PERF_OUTPUT_H

#include "tools/perfdata/build_id.h"
#include "tools/perfdata/writer.h"

/* The files that were mapped, and which build of each it was. Start with { 0 }. */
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

/* All of it is borrowed. */
struct written_event {
	const struct perf_event_attr *attr;
	const char *name;
	const uint64_t *ids;
	size_t id_count;
};

/* Start with { 0 }, and append the events. */
struct perf_output {
	LIST_OF(struct written_event) events;
	struct writer writer; /* its `error` tells whether all is well */
	struct mapped_files mapped;
	struct perfdata_header header;
	uint64_t first_time, last_time; /* of the samples */
};

/* Writes the contents of a section after the data. */
typedef void feature_fn(void *user, struct writer *writer);

struct written_feature {
	enum perfdata_feature number;
	feature_fn *write; /* NULL if `text` is all of it */
	const char *text;
};

/* Writes what makes the file readable as an unfinished one. */
void perf_output_begin(struct perf_output *file, int fd);

/*
 * Writes a record that starts with `size` bytes at `header`, followed by `text` if there is one.
 * One of the kernel's kind needs an `event`: it ends in that event's sample id with time 0, which
 * readers take as before all else.
 */
void perf_output_record(struct perf_output *file, struct perf_event_header *header, size_t size,
			const char *text, const struct written_event *event);

/*
 * Ends the data, writes the features, in any order, together with those that the file knows
 * itself (build ids, events, times), and marks the file as finished.
 */
void perf_output_finish(struct perf_output *file, const struct written_feature *features,
			size_t count, void *user);
/* The descriptor stays open. */
void perf_output_free(struct perf_output *file);

#endif
