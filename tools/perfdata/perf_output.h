/* SPDX-License-Identifier: MIT */
/* A perf.data file being written: its header, its attrs, its records and its features. */
#ifndef OPEV_TOOLS_PERFDATA_PERF_OUTPUT_H
#define OPEV_TOOLS_PERFDATA_PERF_OUTPUT_H

#include "tools/perfdata/build_id.h"

/* Buffered output that stops at its first error, so that a file never has a gap. */
struct writer {
	int fd;
	int error;	 /* the first errno, or 0 */
	uint64_t offset; /* where the next byte will go */
	unsigned char *buffer;
	size_t used;
};

/* Room for the next `size` bytes, at most a record's worth, to be filled before the next call. */
void *writer_reserve(struct writer *writer, uint16_t size);
void writer_put(struct writer *writer, const void *bytes, size_t size);
void writer_put_u32(struct writer *writer, size_t number);
void writer_put_u64(struct writer *writer, uint64_t number);
/* The text's size with its NUL, rounded up; and the text, padded with NULs to that size. */
size_t writer_text_size(const char *text, size_t multiple);
void writer_put_text(struct writer *writer, const char *text, size_t multiple);
/* A text behind its size, as the features have it. */
void writer_put_string(struct writer *writer, const char *text);

void writer_flush(struct writer *writer);
/* Flushes, and then replaces bytes that were put earlier. */
void writer_patch(struct writer *writer, uint64_t offset, const void *bytes, size_t size);

/* Gives the mapping a build id if it lacks one and its file is still there, and notes the id. */
void mapped_files_identify(struct pool *files, struct perfdata_mmap2 *mapping, const char *name);
/* `mode` is a PERF_RECORD_MISC_ value. */
void mapped_files_add(struct pool *files, const char *name, uint16_t mode,
		      const struct build_id *id);

/* The contents of PERFDATA_FEATURE_BUILD_ID. */
void mapped_files_write(const struct pool *files, struct writer *writer);

/* The very file, or -1. The process may be in a container, and the file may have been deleted. */
int mapping_open(const struct perfdata_mmap2 *mapping, const char *name);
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
	struct pool mapped;   /* the files, and which build of each it was */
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
 * itself (build ids, version, events, times), and marks the file as finished.
 */
void perf_output_finish(struct perf_output *file, const struct written_feature *features,
			size_t count, void *user);
/* The descriptor stays open. */
void perf_output_free(struct perf_output *file);

#endif
