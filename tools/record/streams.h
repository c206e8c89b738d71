/* SPDX-License-Identifier: MIT */
/* What is sampled, and how often. A stream is one attr of the profile, open on many CPUs. */
#ifndef OPEV_TOOLS_RECORD_STREAMS_H
#define OPEV_TOOLS_RECORD_STREAMS_H

#include "tools/record/options.h"
#include "tools/session/counter.h"
#include "tools/session/ring.h"

/* A stream on one CPU. The counters of all threads write to the first one's ring. */
struct tap {
	int *fds;      /* for each thread */
	size_t polled; /* the first thread that has not hung up */
	struct ring ring;
	uint64_t id;   /* of the ring's own counter */
	bool was_full; /* when it last held anything */
};

struct stream_totals {
	uint64_t samples, mappings, throttled;
	uint64_t lost, dropped;	 /* at a full ring; by the hardware */
	uint64_t count, running; /* as read from the counters at the end */
	bool saw_outsiders;	 /* user code of tasks that have no number in this PID namespace */
	bool overflowed;	 /* a ring was full */
	bool may_have_lost;	 /* more than `lost`, which the kernel had no room to say */
};

struct stream {
	char *name;
	char *spec; /* the one that its plan came from */
	/* The streams of an event, one for each kind of core, are neighbours. So are a plan's. */
	struct opev_plan *plan;
	const struct opev_event *event;
	const struct opev_counter *counter;
	struct perf_event_attr attr;
	struct ids cpus;
	struct tap *taps; /* for each of `cpus` */
	uint64_t *ids;	  /* of every counter */
	size_t id_count;
	struct stream_totals totals;
};

/*
 * The last stream is the tracker, which has no plan, event or counter. It takes no samples, but
 * tells of forks, execs and mappings, in rings that samples cannot fill.
 */
struct streams {
	struct stream *items;
	size_t count;
	const struct ids *sampled_cpus;
	bool is_stopped;
	size_t thread_count; /* of each tap */
	/* By the tracker, which needs no PMU: how long the tasks ran while being sampled. */
	uint64_t due, due_before_start;
};

/*
 * Resolves the events in `lists`, and places them on the CPUs to be sampled. False once the
 * reasons are printed.
 */
bool streams_make(struct streams *streams, struct opev_ctx *ctx, const char *const *lists,
		  const struct record_options *options, const struct ids *online);
/* Close the counters first. */
void streams_free(struct streams *streams);

struct stream *streams_tracker(const struct streams *streams);
/* The stream after the last one of the same event. */
struct stream *stream_next_event(struct stream *stream);
bool streams_see_kernel(const struct streams *streams);

/* The least period that the kernel honours and the event's file advises. */
uint64_t stream_least_period(const struct stream *stream);

#endif
