/* SPDX-License-Identifier: MIT */
/* The profile being recorded: what goes from the streams into its file. */
#ifndef OPEV_TOOLS_RECORD_RECORDING_H
#define OPEV_TOOLS_RECORD_RECORDING_H

#include "tools/perfdata/perf_output.h"
#include "tools/record/containers.h"
#include "tools/record/generated.h"
#include "tools/record/streams.h"

/* Start with the streams, which must be open, the options and the context. */
struct recording {
	struct perf_output file;
	const struct streams *streams;
	const struct record_options *options;
	struct opev_ctx *ctx;
	struct perfdata_clock_data clock;
	struct generators generators;
	struct contained_files contained;
	LIST_OF(const char *) doubts; /* for reports to repeat */
	uint64_t elapsed_ns;
	bool saw_outsiders; /* user code of tasks that have no number in this PID namespace */
};

/* Writes what makes the file readable as an unfinished one. */
void recording_begin(struct recording *recording, int fd);

/* What was there before recording began. These fill in the header's type and size. */
void recording_add_mapping(struct recording *recording, struct perfdata_mmap2 mapping,
			   const char *name);
void recording_add_thread(struct recording *recording, int process, int thread, const char *name);

/* Moves what the rings hold to the file. */
void recording_drain(struct recording *recording);

/* Adds one of opev's own records, of `size` bytes and then `text` if any, in a stream's name. */
void recording_put(struct recording *recording, const struct opev_stream *stream,
		   struct perf_event_header *header, size_t size, const char *text);

/* These two add the mappings of the kernel, and of the target's tasks; or warn of hidden ones. */
void kernel_describe(struct recording *recording);
void processes_describe(struct recording *recording);
/* Fails, once the reason is printed, if the file is not an image of the running kernel. */
int kernel_check_image(const char *path);

/* How many different tracepoints are sampled, and the section with their formats. */
size_t tracing_count(const struct streams *streams);
feature_fn tracing_write;

/* Writes the sections after the data, and marks the file as finished. */
void recording_finish(struct recording *recording);
void recording_free(struct recording *recording);

#endif
