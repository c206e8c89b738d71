/* SPDX-License-Identifier: MIT */
/* The profile being recorded: what goes from the streams into its file. */
#ifndef OPEV_TOOLS_RECORD_RECORDING_H
#define OPEV_TOOLS_RECORD_RECORDING_H

#include "tools/perfdata/perf_output.h"
#include "tools/record/containers.h"
#include "tools/record/generated.h"
#include "tools/record/streams.h"

struct recording {
	struct perf_output file;
	struct streams *streams;
	struct perfdata_clock_data clock;
	struct generators generators;
	struct contained_files contained;
	LIST_OF(const char *) doubts; /* for reports to repeat */
};

/* Writes what makes the file readable as an unfinished one. The counters must be open. */
void recording_begin(struct recording *recording, int fd, struct streams *streams);

/* What was there before recording began. These fill in the header's type and size. */
void recording_add_mapping(struct recording *recording, struct perfdata_mmap2 mapping,
			   const char *name);
void recording_add_thread(struct recording *recording, int process, int thread, const char *name);

/* Moves what the rings hold to the file, and adds it to the streams' totals. */
void recording_drain(struct recording *recording);

/* Notes a stream's final losses; and that it ran for only part of `enabled` nanoseconds. */
void recording_add_losses(struct recording *recording, const struct stream *stream);
void recording_add_running_time(struct recording *recording, const struct stream *stream,
				const struct opev_reading *reading);

void recording_free(struct recording *recording);

#endif
