/* SPDX-License-Identifier: MIT */
#include "sample/follower.h"

#include "count/probes.h"
#include "support/clock.h"

#include <stdlib.h>
#include <sys/param.h>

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

#define FOR_EACH_FOLLOWER(follower, followers)                                                     \
	for (size_t at = 0; at < (followers)->list.count; at++)                                    \
		for (struct follower * (follower) = (followers)->list.items[at]; (follower);       \
		     (follower) = NULL)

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

/* ---- Opening ---- */

static struct link link_to(struct follower *follower, const struct state *state, bool counts_edges)
{
	struct open_groups *const groups = follower->groups;
	struct timer {
		struct opev_term term;
		struct opev_counter counter;
	} *const timer = state ? NEW(groups, struct timer, 1) : NULL;

	if (!timer)
		return (struct link){ 0 };
	*timer = (struct timer){ { state->name, { &timer->counter, 1 }, OPEV_MODE_ALL, .scale = 1 },
				 *state->begin };
	timer->counter.state = state;
	timer->counter.counts_edges = counts_edges;

	struct open_term *const term = term_new(groups, &timer->term, &groups->scope->cpus);

	if (!term)
		return (struct link){ 0 };
	term->cgroup = follower->cgroup;
	term->next = follower->timers;
	follower->timers = term;
	return (struct link){ state, .term = term };
}

static struct follower *follower_for(struct followers *followers, struct open_groups *groups,
				     const int *cgroup)
{
	FOR_EACH_FOLLOWER(follower, followers)
		if (follower->cgroup == cgroup)
			return follower;

	struct follower *const follower = NEW(groups, struct follower, 1);

	if (!follower || LIST_ADD(&groups->arena, &followers->list, follower) < 0)
		return NULL;
	*follower = (struct follower){ groups, cgroup, .held = POOL_OF(struct held, key) };
	followers->floors.arena = &groups->arena;
	return follower;
}

void followers_add(struct followers *followers, struct open_groups *groups, struct stream *stream)
{
	struct open_term *const term = stream->counter->term;
	const struct opev_counter *const planned = stream->counter->planned;
	struct perf_event_attr *const attr = &stream->counter->attr;

	if (!term || !is_stateful(term->planned) || term->refusal.cause)
		return;
	if (planned->state && !attr->freq && attr->sample_period > 1)
		term->refusal = REFUSAL(SAMPLING,
					"each episode of a state is a sample, so it has no period",
					"for fewer, keep to the long ones, as in STATE:longer=1ms");
	else if (planned->state && (attr->sample_type & ~(uint64_t)EPISODE_FIELDS))
		term->refusal =
			REFUSAL(SAMPLING, "a state's samples cannot have those fields", NULL);

	struct follower *const follower =
		term->refusal.cause ? NULL : follower_for(followers, groups, term->cgroup);
	struct followed *const followed = follower ? NEW(groups, struct followed, 1) : NULL;

	if (!followed || LIST_ADD(&groups->arena, &follower->streams, followed) < 0)
		return;
	*followed = (struct followed){ follower, stream,
				       link_to(follower, planned->state, planned->counts_edges),
				       .gate = link_to(follower, planned->during, false) };
	stream->follower = follower;
	attr->sample_type |= FOLLOWED_FIELDS | (planned->state ? PERF_SAMPLE_PERIOD : 0U);
	attr->sample_period = planned->state ? 1 : attr->sample_period;
	attr->freq &= !planned->state;
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
}

/* The states get the timers in place of the groups' terms, whose counters only sample. */
void followers_plan(struct followers *followers)
{
	FOR_EACH_FOLLOWER(follower, followers) {
		struct open_groups *const groups = follower->groups;
		struct open_term *const sampled = groups->terms;

		groups->terms = follower->timers;
		states_plan(&follower->states, groups, &followers->floors, followers->list.count);
		groups->terms = sampled;
	}
}

static void connect_link(const struct followed *followed, struct link *link)
{
	const struct states *const states = &followed->follower->states;
	struct open_term *const term = followed->stream->counter->term;

	LIST_FOR_EACH(struct state_term, own, &states->terms)
		if (own->term == link->term && own->term->refusal.cause)
			term->refusal = term->refusal.cause ? term->refusal : own->term->refusal;
		else if (own->term == link->term)
			link->track = states->watch.episodes.gauges.items[own->gauge].track;
}

/* Without kernel mode, the counter of context switches opens, and never takes a sample. */
static void check_rights(const struct followed *followed)
{
	struct arena *const arena = &followed->follower->groups->arena;
	struct open_term *const term = followed->stream->counter->term;
	struct opev_refusal refusal = term->user_only.cause ? term->user_only : term->refusal;

	if (!followed->own.state || !followed->own.state->waits || !refusal.cause ||
	    refusal.kind != OPEV_REFUSED_PERMISSION)
		return;
	refusal.cause = arena_printf(arena, "the stack of a wait is taken in kernel mode, and %s",
				     refusal.cause);
	refusal.remedy =
		arena_printf(arena, "%s; 'opev count' gives the time without that", refusal.remedy);
	term->refusal = refusal;
	term->user_only = NO_REFUSAL;
}

static episode_end_fn end_episode;

void followers_open(const struct followers *followers)
{
	FOR_EACH_FOLLOWER(follower, followers) {
		states_open(&follower->states);
		follower->states.watch.episodes.on_end = end_episode;
		follower->states.watch.episodes.owner = follower;
		for (size_t i = 0;
		     i < follower->streams.count && !follower->groups->arena.has_failed; i++) {
			struct followed *const followed = follower->streams.items[i];

			if (!follower->is_checked)
				check_rights(followed);
			connect_link(followed, &followed->own);
			connect_link(followed, &followed->gate);
		}
		follower->is_checked = true;
	}
}

static void let_go(struct held *held)
{
	free(held->begin);
	held->begin = NULL;
	queue_free(&held->gated);
}

void followers_free(const struct followers *followers)
{
	FOR_EACH_FOLLOWER(follower, followers) {
		states_close(&follower->states);
		POOL_FOR_EACH(struct held, held, &follower->held)
			let_go(held);
		pool_free(&follower->held);
		for (size_t i = 0; i < follower->streams.count; i++)
			queue_free(&follower->streams.items[i]->ready);
		for (size_t i = 0; i < follower->arrivals.count; i++)
			free(follower->arrivals.items[i]);
		free(follower->arrivals.items);
	}
}

/* ---- Samples and episodes ---- */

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

/* ---- The clock ---- */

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

void followers_start(const struct followers *followers)
{
	FOR_EACH_FOLLOWER(follower, followers) {
		states_start(&follower->states);
		follower->is_running = true;
		for (size_t i = 0; i < follower->streams.count; i++)
			if (is_active(follower->streams.items[i]))
				peek_at_threads(follower->streams.items[i]);
	}
}

/* What would be said against a count of the time in the state holds for its samples too. */
static void doubt_link(const struct followed *followed, const struct link *link)
{
	struct open_groups *const groups = followed->follower->groups;
	struct open_term *const term = followed->stream->counter->term;
	struct term_value value = { .arena = &groups->arena };

	if (!link->state || term->refusal.cause)
		return;
	states_apply(&followed->follower->states, link->term, link->term->planned, ALL_SITES,
		     &value);
	doubts_add(&groups->arena, &term->doubts, value.doubts);
	if (value.value.status == OPEV_NOT_COUNTED && !doubts_partial(value.doubts))
		doubts_add(&groups->arena, &term->doubts,
			   PARTIAL("unknown-lengths", value.value.reason, NULL));
}

static void doubt_stream(const struct followed *followed)
{
	enum { TOLERATED_PARTS = 100 };
	struct arena *const arena = &followed->follower->groups->arena;
	struct open_term *const term = followed->stream->counter->term;

	doubt_link(followed, &followed->own);
	doubt_link(followed, &followed->gate);
	if (followed->follower->lacked_memory)
		doubts_add(arena, &term->doubts,
			   PARTIAL("lost-samples", "memory ran out for a state's samples", NULL));
	if (followed->weight_unseen > followed->weight / TOLERATED_PARTS)
		doubts_add(arena, &term->doubts,
			   DOUBT("unseen-begins",
				 arena_printf(
					 arena,
					 "%.0f%% of %s began unseen, as before the recording or a "
					 "thread's first run, and may lack its callers",
					 100.0 * (double)followed->weight_unseen /
						 (double)followed->weight,
					 followed->own.state->name),
				 NULL));
}

void followers_stop(const struct followers *followers)
{
	FOR_EACH_FOLLOWER(follower, followers) {
		const struct episodes *const episodes = &follower->states.watch.episodes;
		const uint64_t now = watch_call_roll(&follower->states.watch, catch_up, follower);

		/* The open episodes keep what they have had. */
		FOR_EACH_THREAD(thread, episodes)
			for (size_t track = 0; track < episodes->tracks.count; track++)
				if (thread->episodes[track].depth)
					end_episode(follower, thread, track, now);
		follower->is_running = false;
		states_stop(&follower->states);
		probes_review(follower->groups);
		for (size_t i = 0; i < follower->streams.count; i++)
			doubt_stream(follower->streams.items[i]);
	}
}

int followers_patience_ms(const struct followers *followers, int ms)
{
	FOR_EACH_FOLLOWER(follower, followers) {
		const int own = (int)(watch_patience_ns(&follower->states.watch) / NS_PER_MS);

		ms = ms < 0 || own < ms ? own : ms;
	}
	return ms;
}
