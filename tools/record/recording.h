/* SPDX-License-Identifier: MIT */
/* The profile being recorded: what goes from the streams into its file. */
#ifndef OPEV_TOOLS_RECORD_RECORDING_H
#define OPEV_TOOLS_RECORD_RECORDING_H

#include "tools/common/doubts.h"
#include "tools/perfdata/perf_output.h"
#include "tools/record/streams.h"
#include <time.h>

/* Copies the binaries that only a container has to the cache, since they go when it does. */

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

/*
 * Keeps the names of generated code in the profile. The files that have them are in /tmp, perhaps
 * a container's, and are named by a process number that will be used again.
 */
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

struct stored_doubt {
	uint32_t stream; /* its number, or all ones */
	const struct opev_doubt *doubt;
};

/* Start with the streams, which must be open, the options and the context. */
struct recording {
	struct perf_output file;
	const struct streams *streams;
	const struct record_options *options;
	struct opev_ctx *ctx;
	struct perfdata_clock_data clock;
	struct generators generators;
	struct contained_files contained;
	LIST_OF(struct stored_doubt) doubts;
	uint64_t elapsed_ns;
	bool saw_compat;    /* a 32-bit program */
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

/*
 * Stores doubts about a stream's event or, for NULL, about all. It warns of those that are partial
 * or can be helped.
 */
void recording_doubt(struct recording *recording, const struct opev_stream *stream,
		     const struct opev_doubt *doubts);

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

/* What the user is told: progress, totals, and whatever the profile lacks. */

/* Start with { 0 }. */
struct progress {
	uint64_t shown_second;
	int width;
};

/* Once a second, if standard error is a terminal on which opev is in the foreground. */
void progress_show(struct progress *progress, const struct recording *recording,
		   uint64_t elapsed_ns);
void progress_erase(const struct progress *progress);

/* Puts losses and running times in the profile, where reports will find them. */
void summary_save_gaps(struct recording *recording);
void summary_warn_of_gaps(const struct recording *recording);
void summary_print(const struct recording *recording, const char *path);

#endif
