/* SPDX-License-Identifier: MIT */
/* A follower's inside, and the matching of its streams' samples with the episodes of its states. */
#ifndef OPEV_SAMPLE_MATCHING_H
#define OPEV_SAMPLE_MATCHING_H

#include "sample/follower.h"

struct queue {
	struct record_copy *first, *last;
};

/* A state that a stream has to do with, as a term of its own that counts the time in it. */
struct link {
	const struct state *state; /* NULL if there is none */
	struct open_term *term;
	size_t track; /* while it is open */
};

struct followed {
	struct follower *follower;
	struct stream *stream;
	struct link own, gate;
	struct queue ready;
	uint64_t delivered, weight, weight_unseen; /* the last, of episodes whose begin was not */
};

struct follower {
	struct open_groups *groups;
	const int *cgroup;
	struct states states;
	struct open_term *timers; /* the terms of the links */
	LIST_OF(struct followed *) streams;
	LIST_OF(struct record_copy *) arrivals; /* on the heap */
	struct pool held;
	uint64_t pruned_at;
	bool is_checked, is_running, lacked_memory;
};

void matching_init(struct follower *follower);
void matching_free(struct follower *follower);
/* After its states have started, and before they stop. */
void matching_start(struct follower *follower);
void matching_stop(struct follower *follower);

#endif
