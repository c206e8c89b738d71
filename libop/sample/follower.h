/* SPDX-License-Identifier: MIT */
/*
 * Streams that have to do with states. Their samples are set beside the states' records in the
 * order of time. A state's own sample waits for the end of its episode, and gets the length as its
 * period. One that is kept to a state is dropped unless its thread is in that.
 */
#ifndef OPEV_SAMPLE_FOLLOWER_H
#define OPEV_SAMPLE_FOLLOWER_H

#include "sample/stream.h"
#include "state/states.h"

/* There is one for each cgroup, or else one in all. All zeros has none, and does nothing. */
struct followers {
	LIST_OF(struct follower *) list;
	struct floors floors;
};

/* Before the groups open: takes the stream, if it is stateful, and sets what its samples need. */
void followers_add(struct followers *followers, struct open_groups *groups, struct stream *stream);
void followers_plan(struct followers *followers);
/* Call it from groups_open(). A stream that cannot be followed is left with a refusal. */
void followers_open(const struct followers *followers);
void followers_free(const struct followers *followers);

/* They start after the groups, and stop before them. Stopping raises the doubts. */
void followers_start(const struct followers *followers);
void followers_stop(const struct followers *followers);
/* How long their rings can be left alone, if that is less than `ms`; -1 is for ever. */
int followers_patience_ms(const struct followers *followers, int ms);

/* In matching.c. Visits the records of the stream that are ready. */
void follower_drain(struct follower *follower, struct stream *stream, opev_record_fn *visit,
		    void *user);

/* ---- record_copy.c ---- */

/* On the heap. */
struct record_copy {
	struct record_copy *next;
	struct followed *of;
	uint64_t id, time;
	int thread;
	uint64_t words[]; /* the record, from its header on */
};

/* What the samples of a stateful stream must have, and what those of a state may have. */
#define FOLLOWED_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_TIME)
#define EPISODE_FIELDS                                                                             \
	(FOLLOWED_FIELDS | PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_CPU |             \
	 PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER |    \
	 PERF_SAMPLE_STACK_USER)

/* Each of these two is NULL if memory has run out. */
struct record_copy *record_copy_of(const struct stream *stream,
				   const struct perf_event_header *record, uint64_t id);
/*
 * A sample for an episode that the kernel gave none for. With `peeks`, it has what /proc and the
 * thread's memory tell of its stack now.
 */
struct record_copy *record_copy_make(const struct stream *stream, const struct thread *thread,
				     uint64_t time, bool peeks);
void record_copy_set_period(struct record_copy *copy, const struct stream *stream, uint64_t period);

#endif
