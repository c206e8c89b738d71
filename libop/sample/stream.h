/* SPDX-License-Identifier: MIT */
/* A counter that takes samples, and its rings. */
#ifndef OPEV_SAMPLE_STREAM_H
#define OPEV_SAMPLE_STREAM_H

#include "count/groups.h"
#include "count/ring.h"

/* A stream on one CPU. The counters of all threads write to the first one's ring. */
struct cpu_ring {
	struct ring ring;
	size_t polled; /* the first thread that has not hung up */
	bool was_full; /* when it last held anything */
};

struct stream {
	struct opev_stream view;
	struct open_counter *counter;
	size_t thread_count;
	struct cpu_ring *rings; /* for each of the counter's CPUs, once it is mapped */
	void *unsplit;
};

/* Maps the rings of a stream whose counter is open. Returns a negative errno. */
int stream_map(struct open_groups *groups, struct stream *stream, size_t bytes);
void stream_unmap(const struct stream *stream);

#endif
