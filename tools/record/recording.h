/* SPDX-License-Identifier: MIT */
/* The profile being recorded: what goes from the streams into its file. */
#ifndef OPEV_TOOLS_RECORD_RECORDING_H
#define OPEV_TOOLS_RECORD_RECORDING_H

#include "tools/common/doubts.h"
#include "tools/perfdata/perf_output.h"
#include "tools/perfdata/spool.h"
#include "tools/record/streams.h"
#include <time.h>

/* The binaries that were mapped, and which of them were sampled. */
struct builds {
	uint64_t limit; /* of the cache, in bytes; with 0 nothing is done */
	struct pool all, strings;
	size_t held;
	uint64_t *pages; /* a bit for each that a sample points into */
};

struct builds builds_new(uint64_t limit);
/* Holds the file open, as it may be gone by the end. */
void builds_note_mapping(struct builds *builds, const struct perfdata_mmap2 *mapping,
			 const char *name);
void builds_note_addresses(struct builds *builds, struct cursor words, size_t word_size);
/* Copying waits until sampling is over. Warns of the files that a report will miss. */
void builds_keep(struct builds *builds);
void builds_free(struct builds *builds);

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
	struct builds builds;
	struct spool *spool; /* for the copies of stacks, if they are to be unwound at the end */
	const struct opev_stream *draining;
	LIST_OF(struct stored_doubt) doubts;
	uint64_t elapsed_ns;
	bool saw_compat;       /* a 32-bit program */
	uint32_t last_program; /* of BPF, of those that are described */
	bool has_kernel;       /* its addresses */
	bool saw_outsiders;    /* user code of tasks that have no number in this PID namespace */
	int exit_status;       /* of the command, if it has ended */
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
/* Adds the BPF programs that are new since the last call, if this user may list them. */
void kernel_describe_programs(struct recording *recording);
/* Fails, once the reason is printed, if the file is not an image of the running kernel. */
int kernel_check_image(const char *path);

/* How many different tracepoints are sampled, and the section with their formats. */
size_t tracing_count(const struct streams *streams);
feature_fn tracing_write;

/* Writes the sections after the data, and marks the file as finished. */
void recording_finish(struct recording *recording);
/* Whether the stacks can be unwound when recording ends. */
bool unwinding_is_possible(void);
/* Call it before recording_begin(). `path` is the profile's, or NULL if that is no regular file. */
void unwinding_begin(struct recording *recording, const char *path);
/* Replaces the finished profile by one with the unwound call chains, or warns. */
void unwinding_finish(struct recording *recording, const char *path);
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
