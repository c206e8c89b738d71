/* SPDX-License-Identifier: MIT */
/* What is sampled. Each of the meter's streams is one attr of the profile. */
#ifndef OPEV_TOOLS_RECORD_STREAMS_H
#define OPEV_TOOLS_RECORD_STREAMS_H

#include "tools/record/options.h"
#include <opev-private.h>
#include <opev-sample.h>

/* How often each stream is sampled, and what a sample holds. */

/* Sets those of `first` and all after it. Fails once the reasons are printed. */
int attrs_choose(struct opev_stream *first, const struct record_options *options);

/* The least period that the kernel honours and the event's file advises. */
uint64_t stream_least_period(const struct opev_stream *stream);
/* The stream after the last one of the same event, in the same cgroup. */
const struct opev_stream *stream_next_event(const struct opev_stream *first);

/* An event has a stream for each kind of core. This gives the first of each, in each cgroup. */
#define FOR_EACH_EVENT(first, start)                                                               \
	for (const struct opev_stream *(first) = (start); (first)->event;                          \
	     (first) = stream_next_event(first))

/* Whether each sample is an episode of a state, with its nanoseconds as the period. */
static inline bool stream_is_timed(const struct opev_stream *stream)
{
	return stream->counter && opev_counter_states(stream->counter).state &&
	       !opev_counter_states(stream->counter).counts_edges;
}

struct sampled_formula {
	const struct opev_event *event;
	const char *name;			      /* once it is open */
	LIST_OF(const struct opev_stream *) operands; /* the first of each; others may share it */
};

struct streams {
	struct opev_meter *meter;
	struct opev_stream *first, *tasks; /* the latter is the last, and has no event */
	LIST_OF(struct opev_plan *) plans;
	LIST_OF(const char *) specs;
	LIST_OF(struct sampled_formula) formulas;
};

/*
 * Resolves the events in `lists` for a new meter. Fails once the reasons are printed. A state among
 * them switches call chains on.
 */
int streams_make(struct streams *streams, struct opev_ctx *ctx, const char *const *lists,
		 struct record_options *options);
/* Opens them, switched off. Returns the first event that was refused, or NULL. */
const struct opev_result *streams_open(struct streams *streams, pid_t child);
/* Then gives each its name in the profile. Fails, saying why, if a formula lost its meaning. */
int streams_name(struct streams *streams);
void streams_describe(const struct streams *streams);
void streams_free(struct streams *streams);

#endif
