/* SPDX-License-Identifier: MIT */
/* A counter that takes samples, and its rings. */
#ifndef OPEV_COUNT_STREAM_H
#define OPEV_COUNT_STREAM_H

#include "count/meter.h"
#include "count/ring.h"

/* A stream on one CPU. The counters of all threads write to the first one's ring. */
struct tap {
	struct ring ring;
	size_t polled; /* the first thread that has not hung up */
	bool was_full; /* when it last held anything */
};

struct stream {
	struct opev_stream view;
	struct open_counter *counter;
	size_t thread_count;
	struct tap *taps; /* for each of the counter's CPUs, once it is mapped */
	void *unsplit;
};

/* Gives a stream to each counter of the events from number `first` on. */
void streams_add(struct opev_meter *meter, size_t first);

/* Maps the rings of a stream whose counter is open. Returns a negative errno. */
int stream_map(struct opev_meter *meter, struct stream *stream, size_t bytes);
void stream_unmap(const struct stream *stream);
void streams_unmap(const struct opev_meter *meter);

/* The tracker, if there is one, is the meter's only witness. */
void tracker_open(struct opev_meter *meter);
/* For a meter with a tracker: call the first once its groups are on. The second turns them off. */
void streams_note_start(struct opev_meter *meter);
void streams_stop(struct opev_meter *meter);

#endif
