/* SPDX-License-Identifier: MIT */
/* What is sampled, and how often. A stream is one attr of the profile, open on many CPUs. */
#ifndef OPEV_TOOLS_RECORD_STREAMS_H
#define OPEV_TOOLS_RECORD_STREAMS_H

#include "tools/record/options.h"

#include <opev-sample.h>

struct stream_totals {
	uint64_t samples, forks, throttled;
	uint64_t lost, dropped;		  /* at a full ring; by the hardware */
	uint64_t count, enabled, running; /* as read from the counters at the end */
	bool saw_outsiders; /* user code of tasks that have no number in this PID namespace */
	bool was_full;	    /* a ring, when it last held anything */
	bool overflowed;    /* a ring was full */
	bool may_have_lost; /* more than `lost`, which the kernel had no room to say */
};

struct stream {
	char *name;
	/* The streams of an event, one for each kind of core, are neighbours. So are a plan's. */
	const struct opev_plan *plan;
	const struct opev_event *event;
	const struct opev_counter *counter;
	struct perf_event_attr attr;
	struct opev_stream *open; /* the meter's side of it */
	struct stream_totals totals;
};

struct resolved_spec {
	const char *spec; /* "" for a formula's operand */
	struct opev_plan *plan;
};

struct sampled_formula {
	const struct opev_event *event;
	LIST_OF(size_t) streams; /* the first of each operand, which others may share */
};

/*
 * The last stream is the tracker, which has no plan, event or counter. It takes no samples, but
 * tells of forks, execs and mappings, in rings that samples cannot fill.
 */
struct streams {
	struct stream *items;
	size_t count;
	LIST_OF(struct resolved_spec) plans;
	LIST_OF(struct sampled_formula) formulas;
	struct opev_meter *meter;
	/* By the tracker, which needs no PMU: how long the tasks ran while being sampled. */
	uint64_t due;
	uint64_t elapsed; /* nanoseconds by the clock */
};

/* Resolves the events in `lists` for a new meter. False once the reasons are printed. */
bool streams_make(struct streams *streams, struct opev_ctx *ctx, const char *const *lists,
		  const struct record_options *options);
/* Opens them, switched off. Returns the first event that was refused, or NULL. */
const struct opev_result *streams_open(struct streams *streams, pid_t child);
/* Completes each stream's totals, once the meter is stopped and the rings are drained. */
void streams_total(struct streams *streams);
void streams_describe(const struct streams *streams);
void streams_free(struct streams *streams);

struct stream *streams_tracker(const struct streams *streams);
/* The stream after the last one of the same event, in the same cgroup. */
struct stream *stream_next_event(struct stream *stream);
bool streams_see_kernel(const struct streams *streams);

/* The least period that the kernel honours and the event's file advises. */
uint64_t stream_least_period(const struct stream *stream);

#endif
