/* SPDX-License-Identifier: MIT */
/* An open counter's rings, one on each of its CPUs. Any helper of the open groups may have them. */
#ifndef OPEV_SAMPLE_STREAM_H
#define OPEV_SAMPLE_STREAM_H

#include "count/groups.h"
#include "count/ring.h"

/* The counters of all threads on a CPU write to the first one's ring. */
struct cpu_ring {
	struct ring ring;
	int owner;     /* once its counter has been replaced, the first one, which keeps the ring */
	size_t polled; /* the first thread that has not hung up */
	bool was_full; /* when it last held anything */
};

/* The public stream, and what lies behind it. Start with the counter. */
struct stream {
	struct opev_stream view;
	struct open_counter *counter;
	size_t thread_count, ring_count;
	struct cpu_ring *rings;
	void *unsplit;
	const struct stream *leader;
	struct follower *follower; /* if it has to do with a state */
	uint64_t told_lost;
	bool was_full; /* one of its rings */
	struct stream_reading {
		uint64_t count, enabled, running, id, lost;
	} replaced; /* the sum of the counters that it had before */
};

/* Maps all its rings or none. Returns 0 or a negative errno. */
int stream_map(struct open_groups *groups, struct stream *stream, size_t bytes);
void stream_unmap(struct stream *stream);

/* As opev_stream_drain(), but straight from the rings. */
void stream_drain(struct stream *stream, opev_record_fn *visit, void *user);

/* On CPUs: takes the counters away, and then sends the records of new ones to the same rings. */
void stream_retire(struct stream *stream);
void stream_reconnect(const struct stream *stream);

/* On CPUs, while it runs: whether the counter on that one has stopped, short of that time. */
bool stream_has_stopped(const struct stream *stream, int cpu, uint64_t ns);

/* The descriptor to poll for a ring, or -1 if every thread has ended. */
int stream_live_fd(const struct stream *stream, size_t ring);
/* Reads the view's count and times, as the sums on those CPUs. */
void stream_read(struct stream *stream, const struct ids *cpus);

#endif
