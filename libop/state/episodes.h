/* SPDX-License-Identifier: MIT */
/*
 * Each thread's episodes, from its marks in the order that they happened. Nothing here calls the
 * kernel, and nothing is kept of an episode that has ended but sums.
 *
 * Every value is a gauge: how much some quantity of a thread grew during the episodes of a state.
 */
#ifndef OPEV_STATE_EPISODES_H
#define OPEV_STATE_EPISODES_H

#include "resolve/plan.h"

#include <opev-private-meter.h>

/* A state that is followed, once for all the gauges on it, whatever their longer_ns. */
struct track {
	const struct state *state;
	uint64_t floor_ns; /* what its begin and its end add to an episode */
	bool was_hit;	   /* any of its marks */
	bool is_seeded;	   /* the threads that were in it at the start are known */
};

enum quantity {
	QUANTITY_TIME,
	QUANTITY_EDGES,
	QUANTITY_COUNTER,
	QUANTITY_GAUGE, /* another's, on the same thread: a state during a state */
};

/* A quantity, and what befell the thread while it grew. */
struct amount {
	uint64_t value;
	uint64_t added_ns; /* by the marks that it hit */
	uint64_t blocked_ns, preempted_ns;
};

static inline void amount_add(struct amount *sum, struct amount more)
{
	sum->value += more.value;
	sum->added_ns += more.added_ns;
	sum->blocked_ns += more.blocked_ns;
	sum->preempted_ns += more.preempted_ns;
}

/* A gauge in one interval, for the threads of one site. */
struct sum {
	struct amount amount;
	uint64_t unended;   /* left without their end; only their edges count */
	uint64_t cut, open; /* unfinished at the end of the thread, and at the last settling */
	uint64_t late;	    /* ends of episodes that began before they could be seen */
	uint64_t moved;	    /* under way when the thread came to the cgroup, or left it */
	struct opev_histogram histogram;
};

void sum_add(struct sum *sum, const struct sum *more);

struct gauge {
	size_t track;
	uint64_t longer_ns;
	enum quantity quantity;
	size_t source;	     /* the index of the counter or the gauge */
	struct sum *sums;    /* since the last settling: for each site, and one that nobody reads */
	struct sum *settled; /* for each site, in this interval */
};

struct episode {
	uint64_t began_at, added_ns; /* the thread's clocks at its begin */
	uint64_t stack;		     /* the stack pointer then, or 0 */
	size_t depth;		     /* 0 outside an episode */
	bool is_whole;		     /* its begin was seen */
	bool has_nested;	     /* a begin was taken to lie inside it */
	bool has_marks;		     /* the thread has hit one of this state's */
};

struct thread {
	struct thread *next;
	int id, process; /* the latter is 0 until it has a record */
	size_t site;
	bool is_old;	   /* it was not seen to start */
	bool may_be_dying; /* its end may have been told before anyone listened */
	bool came_waiting; /* to the cgroup, and that has yet to be told */
	uint64_t ready_at; /* when it was found running or ready, if it has not switched since */
	uint64_t ended_at; /* or 0 */
	uint64_t added_ns, blocked_ns, preempted_ns; /* the last two up to its last switch */
	uint64_t switched_at;
	unsigned wait;		  /* that it is in, or 0 */
	struct episode *episodes; /* for each track */
	struct share {
		struct amount mark; /* the quantity as far as it has been credited */
		struct amount total;
	} * shares;	  /* for each gauge */
	uint64_t *counts; /* for each counter; then `spare_words` for the owner */
};

/* The thread is still in the episode. */
typedef void episode_end_fn(void *owner, const struct thread *thread, size_t track, uint64_t now);

/* The owner fills in all down to `is_counting`. */
struct episodes {
	LIST_OF(struct track) tracks;
	LIST_OF(struct gauge) gauges;
	size_t counters, spare_words, sites;
	episode_end_fn *on_end; /* may be NULL */
	void *owner;
	bool is_counting;
	uint64_t counting_since;
	struct thread **chains;
	size_t chain_count, thread_count;
};

#define FOR_EACH_THREAD(thread_, episodes)                                                         \
	for (size_t chain = 0; chain < (episodes)->chain_count; chain++)                           \
		for (struct thread * (thread_) = (episodes)->chains[chain]; (thread_);             \
		     (thread_) = (thread_)->next)

struct thread *thread_find(const struct episodes *episodes, int id);
/* One that is in no state, and has counted nothing. NULL if memory has run out. */
struct thread *thread_add(struct episodes *episodes, int id, size_t site, uint64_t now);
void thread_renumber(struct episodes *episodes, struct thread *thread, int id);
void thread_remove(struct episodes *episodes, struct thread *thread);
void episodes_forget_threads(struct episodes *episodes);

/* `stack` is the thread's stack pointer, or 0 if that cannot tell how deep it is. */
void thread_mark(struct episodes *episodes, struct thread *thread, size_t track, bool is_end,
		 uint64_t now, uint64_t stack);
/* It leaves its CPU for that enum wait or, given 0, gets one. */
void thread_switch(struct episodes *episodes, struct thread *thread, unsigned wait, uint64_t now);
/* It is found in a state, or waiting. That is no edge. */
void thread_found_in(struct episodes *episodes, struct thread *thread, size_t track, uint64_t now);
void thread_found_waiting(struct episodes *episodes, struct thread *thread, unsigned wait,
			  uint64_t now);
void thread_exit(struct episodes *episodes, struct thread *thread, uint64_t now);
/* It is known not to be past its end. So if it came waiting, it came from another cgroup. */
void thread_confirm(const struct episodes *episodes, struct thread *thread);
/* It has left the cgroup, nobody knows when. Its open episodes get nothing more. */
void thread_went_away(const struct episodes *episodes, struct thread *thread);

/* How long its episode has lasted, less what the marks have added. */
uint64_t episode_length(const struct thread *thread, size_t track, uint64_t now);

/* Credits the episodes that are open with what they have so far, and settles the sums. */
void episodes_settle(struct episodes *episodes, uint64_t now);
void episodes_start_counting(struct episodes *episodes, uint64_t now);
void episodes_next_interval(const struct episodes *episodes);

#endif
