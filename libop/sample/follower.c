/* SPDX-License-Identifier: MIT */
/* Which states the streams need, their life, and their doubts. */
#include "count/probes.h"
#include "sample/matching.h"

#define FOR_EACH_FOLLOWER(follower, followers)                                                     \
	for (size_t at = 0; at < (followers)->list.count; at++)                                    \
		for (struct follower * (follower) = (followers)->list.items[at]; (follower);       \
		     (follower) = NULL)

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
	*follower = (struct follower){ groups, .cgroup = cgroup };
	matching_init(follower);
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

void followers_open(const struct followers *followers)
{
	FOR_EACH_FOLLOWER(follower, followers) {
		states_open(&follower->states);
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

void followers_free(const struct followers *followers)
{
	FOR_EACH_FOLLOWER(follower, followers) {
		states_close(&follower->states);
		matching_free(follower);
	}
}

/* ---- The clock ---- */

void followers_start(const struct followers *followers)
{
	FOR_EACH_FOLLOWER(follower, followers) {
		states_start(&follower->states);
		matching_start(follower);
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
		matching_stop(follower);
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
