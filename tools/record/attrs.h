/* SPDX-License-Identifier: MIT */
/* How often each stream is sampled, and what a sample holds. */
#ifndef OPEV_TOOLS_RECORD_ATTRS_H
#define OPEV_TOOLS_RECORD_ATTRS_H

#include "tools/record/options.h"

#include <opev-sample.h>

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

#endif
