/* SPDX-License-Identifier: MIT */
/* The perf.data file being written: its header, its attrs and its records. */
#ifndef OPEV_TOOLS_RECORD_PROFILE_H
#define OPEV_TOOLS_RECORD_PROFILE_H

#include "tools/record/images.h"
#include "tools/record/streams.h"

struct profile {
	struct writer writer; /* its `error` tells whether all is well */
	struct streams *streams;
	struct images images;
	struct perfdata_header header;
	uint64_t first_time, last_time; /* of the samples */
};

/* Writes what makes the file readable as an unfinished one. The counters must be open. */
void profile_begin(struct profile *profile, int fd, struct streams *streams);

/* What was there before recording began. These fill in the header's type and size. */
void profile_add_mapping(struct profile *profile, struct perfdata_mmap2 mapping, const char *name);
void profile_add_thread(struct profile *profile, int process, int thread, const char *name);

/* Moves what the rings hold to the file, and adds it to the streams' totals. */
void profile_drain(struct profile *profile);

/* Notes a stream's final losses; and that it ran for only part of `enabled` nanoseconds. */
void profile_add_losses(struct profile *profile, const struct stream *stream);
void profile_add_running_time(struct profile *profile, const struct stream *stream,
			      const struct opev_reading *reading);

/* Closes the data, so that features can follow. profile_seal() then marks the file as finished. */
void profile_end_data(struct profile *profile);
void profile_seal(struct profile *profile);
void profile_free(struct profile *profile);

#endif
