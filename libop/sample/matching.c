/* SPDX-License-Identifier: MIT */
#include "sample/matching.h"

#include <stdlib.h>
#include <sys/param.h>

/* What waits for the end of a thread's episode. */
struct held {
	struct record_copy *begin; /* the sample of the episode, or the last that may become it */
	struct queue gated;	   /* in an episode of the gate that is not yet long enough */
	uint64_t gate_began_at;
	struct held_key {
		struct followed *followed;
		intptr_t thread;
	} key;
};

static void queue_add(struct queue *queue, struct record_copy *copy)
{
	*(queue->first ? &queue->last->next : &queue->first) = copy;
	queue->last = copy;
	copy->next = NULL;
}

/* NULL if it is empty. */
static struct record_copy *queue_take(struct queue *queue)
{
	struct record_copy *const copy = queue->first;

	queue->first = copy ? copy->next : NULL;
	return copy;
}

static void queue_free(struct queue *queue)
{
	while (queue->first)
		free(queue_take(queue));
}

static void let_go(struct held *held)
{
	free(held->begin);
	held->begin = NULL;
	queue_free(&held->gated);
}

void matching_init(struct follower *follower)
{
	follower->held = POOL_OF(struct held, key);
}

void matching_free(struct follower *follower)
{
	POOL_FOR_EACH(struct held, held, &follower->held)
		let_go(held);
	pool_free(&follower->held);
	for (size_t i = 0; i < follower->streams.count; i++)
		queue_free(&follower->streams.items[i]->ready);
	for (size_t i = 0; i < follower->arrivals.count; i++)
		free(follower->arrivals.items[i]);
	free(follower->arrivals.items);
}

static bool is_active(const struct followed *followed)
{
	return followed->follower->is_running && !followed->stream->counter->term->refusal.cause;
}

static struct held *held_for(struct followed *followed, int thread)
{
	const struct held_key key = { followed, thread };
	struct held *const held = pool_intern(&followed->follower->held, &key, sizeof(key));

	followed->follower->lacked_memory |= !held;
	return held;
}

/* `thread` may be NULL. */
static bool is_in(const struct link *link, const struct thread *thread)
{
	return link->state && thread && thread->episodes[link->track].depth;
}

static bool is_long_enough(const struct link *link, const struct thread *thread, uint64_t now)
{
	return episode_length(thread, link->track, now) >= link->state->longer_ns;
}

/* Lets through what the gate's episode has gathered, if that is long enough by now. */
static void open_gate(struct followed *followed, struct held *held, const struct thread *thread,
		      uint64_t now)
{
	if (held->gate_began_at != thread->episodes[followed->gate.track].began_at)
		queue_free(&held->gated);
	held->gate_began_at = thread->episodes[followed->gate.track].began_at;
	while (held->gated.first && is_long_enough(&followed->gate, thread, now))
		queue_add(&followed->ready, queue_take(&held->gated));
}

static void pass_gate(struct followed *followed, const struct thread *thread,
		      struct record_copy *copy, uint64_t now)
{
	const bool is_inside = is_in(&followed->gate, thread);
	struct held *const held = is_inside && followed->gate.state->longer_ns
					  ? held_for(followed, thread->id)
					  : NULL;

	if (held) {
		open_gate(followed, held, thread, now);
		queue_add(is_long_enough(&followed->gate, thread, now) ? &followed->ready
								       : &held->gated,
			  copy);
	} else if (is_inside || !followed->gate.state) {
		queue_add(&followed->ready, copy);
	} else {
		free(copy);
	}
}

/* The sample and the mark of one begin come in either order. A nested begin's sample is dropped. */
static void take_sample(struct record_copy *copy)
{
	struct followed *const followed = copy->of;
	const struct thread *const thread =
		thread_find(&followed->follower->states.watch.episodes, copy->thread);

	if (!followed->own.state) {
		pass_gate(followed, thread, copy, copy->time);
		return;
	}

	struct held *const held = held_for(followed, copy->thread);

	/* A thread that waits takes no sample, so then the wait's end was not seen. */
	if (!held ||
	    (held->begin && is_in(&followed->own, thread) && !followed->own.state->waits)) {
		free(copy);
		return;
	}
	free(held->begin);
	held->begin = copy;
}

static void end_own_episode(struct followed *followed, const struct thread *thread, uint64_t now)
{
	const struct episode *const episode = &thread->episodes[followed->own.track];
	const uint64_t since = followed->follower->states.watch.episodes.counting_since;
	const uint64_t early = since - MIN(since, episode->began_at);
	const uint64_t length = episode_length(thread, followed->own.track, now);
	const bool is_whole = episode->is_whole && !early;
	const uint64_t weight = followed->stream->counter->planned->counts_edges
					? is_whole
					: length - MIN(length, early);
	struct held *const held = held_for(followed, thread->id);
	struct record_copy *copy = held ? held->begin : NULL;

	if (held)
		held->begin = NULL;
	if (!weight || !is_long_enough(&followed->own, thread, now)) {
		free(copy);
		return;
	}
	followed->weight += weight;
	followed->weight_unseen += copy && is_whole ? 0 : weight;
	if (!copy && !(copy = record_copy_make(followed->stream, thread, now, false))) {
		followed->follower->lacked_memory = true;
		return;
	}
	record_copy_set_period(copy, followed->stream, weight);
	pass_gate(followed, thread, copy, now);
}

static void end_episode(void *owner, const struct thread *thread, size_t track, uint64_t now)
{
	const struct follower *const follower = owner;

	for (size_t i = 0; i < follower->streams.count; i++) {
		struct followed *const followed = follower->streams.items[i];
		struct held *held;

		if (!is_active(followed))
			continue;
		if (followed->own.state && followed->own.track == track)
			end_own_episode(followed, thread, now);
		if (followed->gate.state && followed->gate.track == track &&
		    followed->gate.state->longer_ns && (held = held_for(followed, thread->id))) {
			open_gate(followed, held, thread, now);
			queue_free(&held->gated);
		}
	}
}

/* Forgets the threads that are in no episode. A sample that is only just taken may start one. */
static void prune(struct follower *follower, uint64_t now)
{
	struct pool old = follower->held;

	follower->held = POOL_OF(struct held, key);
	follower->pruned_at = now;
	POOL_FOR_EACH(struct held, held, &old) {
		struct followed *const followed = held->key.followed;
		const struct thread *const thread =
			thread_find(&follower->states.watch.episodes, (int)held->key.thread);
		const bool is_needed = is_in(&followed->own, thread) ||
				       is_in(&followed->gate, thread) ||
				       (held->begin && held->begin->time + NS_PER_SECOND > now);
		struct held *const kept =
			is_needed ? held_for(followed, (int)held->key.thread) : NULL;

		if (kept)
			*kept = *held;
		else
			let_go(held);
	}
	pool_free(&old);
}

static void arrive(void *user, const struct perf_event_header *record, uint64_t id)
{
	struct followed *const followed = user;
	struct follower *const follower = followed->follower;
	struct record_copy *const copy = record_copy_of(followed->stream, record, id);

	if (copy && record->type != PERF_RECORD_SAMPLE) {
		queue_add(&followed->ready, copy);
	} else if (copy && LIST_ADD(NULL, &follower->arrivals, copy) == 0) {
		copy->of = followed;
	} else {
		follower->lacked_memory = true;
		free(copy);
	}
}

static int compare_times(const void *left_item, const void *right_item)
{
	const uint64_t left = (*(struct record_copy *const *)left_item)->time;
	const uint64_t right = (*(struct record_copy *const *)right_item)->time;

	return (left > right) - (left < right);
}

/* Takes all that happened before the rings were looked at, and returns that time. */
static uint64_t catch_up(void *owner)
{
	struct follower *const follower = owner;
	struct watch *const watch = &follower->states.watch;
	const uint64_t now = watch_now(watch);
	size_t later = 0;

	for (size_t i = 0; i < follower->streams.count; i++)
		stream_drain(follower->streams.items[i]->stream, arrive,
			     follower->streams.items[i]);
	if (follower->arrivals.count)
		qsort(follower->arrivals.items, follower->arrivals.count, sizeof(void *),
		      compare_times);
	for (size_t i = 0; i < follower->arrivals.count; i++) {
		struct record_copy *const copy = follower->arrivals.items[i];

		/* Stepping through a loss would find the rings full, and lose anew, at each step.
		 */
		if (!is_active(copy->of) || copy->time < watch->episodes.counting_since ||
		    copy->time <= watch->blind_until) {
			free(copy);
		} else if (copy->time > now) {
			follower->arrivals.items[later++] = copy;
		} else {
			watch_drain_to(watch, copy->time);
			take_sample(copy);
		}
	}
	follower->arrivals.count = later;
	if (watch->cpus.count)
		watch_drain_to(watch, now);
	if (now - follower->pruned_at > NS_PER_SECOND)
		prune(follower, now);
	return now;
}

void follower_drain(struct follower *follower, struct stream *stream, opev_record_fn *visit,
		    void *user)
{
	catch_up(follower);
	for (size_t i = 0; i < follower->streams.count; i++) {
		struct followed *const followed = follower->streams.items[i];

		while (followed->stream == stream && followed->ready.first) {
			struct record_copy *const copy = queue_take(&followed->ready);
			const struct perf_event_header *const record = (const void *)copy->words;

			followed->delivered += record->type == PERF_RECORD_SAMPLE;
			visit(user, record, copy->id);
			free(copy);
		}
		followed->stream->view.samples = followed->delivered;
	}
}

static void peek_at_threads(struct followed *followed)
{
	const struct episodes *const episodes = &followed->follower->states.watch.episodes;
	struct held *held;

	FOR_EACH_THREAD(thread, episodes)
		if (is_in(&followed->own, thread) && (held = held_for(followed, thread->id))) {
			free(held->begin);
			held->begin = record_copy_make(followed->stream, thread,
						       episodes->counting_since, true);
		}
}

void matching_start(struct follower *follower)
{
	follower->states.watch.episodes.on_end = end_episode;
	follower->states.watch.episodes.owner = follower;
	follower->is_running = true;
	for (size_t i = 0; i < follower->streams.count; i++)
		if (is_active(follower->streams.items[i]))
			peek_at_threads(follower->streams.items[i]);
}

void matching_stop(struct follower *follower)
{
	const struct episodes *const episodes = &follower->states.watch.episodes;
	const uint64_t now = watch_call_roll(&follower->states.watch, catch_up, follower);

	/* The open episodes keep what they have had. */
	FOR_EACH_THREAD(thread, episodes)
		for (size_t track = 0; track < episodes->tracks.count; track++)
			if (thread->episodes[track].depth)
				end_episode(follower, thread, track, now);
	follower->is_running = false;
}
