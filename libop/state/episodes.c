/* SPDX-License-Identifier: MIT */
#include "state/episodes.h"

#include "support/clock.h"

#include <stdlib.h>
#include <sys/param.h>

/* An x86 function is entered with its return address on the stack, and returns without it. */
#if defined(__x86_64__) || defined(__i386__)
enum { POPPED_BY_RETURN = 4 };
#else
enum { POPPED_BY_RETURN = 0 };
#endif

#define FOR_EACH_GAUGE(index, episodes, track_)                                                    \
	for (size_t index = 0; (index) < (episodes)->gauges.count; (index)++)                      \
		if ((episodes)->gauges.items[index].track == (track_))

/* ---- The threads ---- */

static struct thread **chain_of(const struct episodes *episodes, int id)
{
	return &episodes->chains[(size_t)id & (episodes->chain_count - 1)];
}

static void put_in_chain(struct episodes *episodes, struct thread *thread)
{
	thread->next = *chain_of(episodes, thread->id);
	*chain_of(episodes, thread->id) = thread;
	episodes->thread_count++;
}

struct thread *thread_find(const struct episodes *episodes, int id)
{
	struct thread *thread = episodes->chains ? *chain_of(episodes, id) : NULL;

	while (thread && thread->id != id)
		thread = thread->next;
	return thread;
}

/* Threads that ended long ago are dropped on the way. */
static void rebuild_chains(struct episodes *episodes, uint64_t now)
{
	enum { LEAST_CHAINS = 64, ENDED_SECONDS = 10 };
	struct thread **const old = episodes->chains;
	const size_t old_count = episodes->chain_count;
	size_t count = LEAST_CHAINS, kept = 0;

	FOR_EACH_THREAD(thread, episodes)
		kept += !thread->ended_at || thread->ended_at + ENDED_SECONDS * NS_PER_SECOND > now;
	while (count < 2 * kept)
		count *= 2;

	struct thread **const chains = calloc(count, sizeof(void *));

	if (!chains)
		return;
	episodes->chains = chains;
	episodes->chain_count = count;
	episodes->thread_count = 0;
	for (size_t i = 0; i < old_count; i++)
		for (struct thread *thread = old[i], *next; thread; thread = next) {
			next = thread->next;
			if (!thread->ended_at ||
			    thread->ended_at + ENDED_SECONDS * NS_PER_SECOND > now)
				put_in_chain(episodes, thread);
			else
				free(thread);
		}
	free(old);
}

struct thread *thread_add(struct episodes *episodes, int id, size_t site, uint64_t now)
{
	const size_t size = sizeof(struct thread) +
			    episodes->tracks.count * sizeof(struct episode) +
			    episodes->gauges.count * sizeof(struct share) +
			    (episodes->counters + episodes->spare_words) * sizeof(uint64_t);

	if (episodes->thread_count >= episodes->chain_count)
		rebuild_chains(episodes, now);

	struct thread *const thread = episodes->chains ? calloc(1, size) : NULL;

	if (!thread)
		return NULL;
	thread->id = id;
	thread->site = site;
	thread->episodes = (struct episode *)(thread + 1);
	thread->shares = (struct share *)(thread->episodes + episodes->tracks.count);
	thread->counts = (uint64_t *)(thread->shares + episodes->gauges.count);
	put_in_chain(episodes, thread);
	return thread;
}

static void take_from_chain(struct episodes *episodes, const struct thread *thread)
{
	struct thread **at = chain_of(episodes, thread->id);

	while (*at != thread)
		at = &(*at)->next;
	*at = thread->next;
	episodes->thread_count--;
}

void thread_renumber(struct episodes *episodes, struct thread *thread, int id)
{
	take_from_chain(episodes, thread);
	thread->id = id;
	put_in_chain(episodes, thread);
}

void thread_remove(struct episodes *episodes, struct thread *thread)
{
	take_from_chain(episodes, thread);
	free(thread);
}

void episodes_forget_threads(struct episodes *episodes)
{
	for (size_t i = 0; i < episodes->chain_count; i++)
		for (struct thread *thread = episodes->chains[i], *next; thread; thread = next) {
			next = thread->next;
			free(thread);
		}
	free(episodes->chains);
	episodes->chains = NULL;
	episodes->chain_count = episodes->thread_count = 0;
}

/* ---- Gauges ---- */

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now > before ? now - before : 0;
}

uint64_t episode_length(const struct thread *thread, size_t track, uint64_t now)
{
	const struct episode *const episode = &thread->episodes[track];

	return growth(growth(now, episode->began_at), thread->added_ns - episode->added_ns);
}

/* Where a gauge's doings go: nowhere, while the meter is stopped. */
static struct sum *sum_of(const struct episodes *episodes, const struct thread *thread,
			  size_t gauge)
{
	return &episodes->gauges.items[gauge]
			.sums[episodes->is_counting ? thread->site : episodes->sites];
}

static struct amount amount_at(const struct thread *thread, uint64_t value, uint64_t now)
{
	const uint64_t waited = growth(now, thread->switched_at);

	return (struct amount){ value, thread->added_ns,
				thread->blocked_ns + (thread->wait == WAIT_BLOCKED ? waited : 0),
				thread->preempted_ns +
					(thread->wait == WAIT_PREEMPTED ? waited : 0) };
}

static bool credit(struct episodes *episodes, struct thread *thread, size_t index, uint64_t now);

static struct amount quantity_of(struct episodes *episodes, struct thread *thread,
				 const struct gauge *gauge, uint64_t now)
{
	if (gauge->quantity == QUANTITY_TIME)
		return amount_at(thread, now, now);
	if (gauge->quantity == QUANTITY_EDGES)
		return (struct amount){ .value = thread->episodes[gauge->track].is_whole };
	if (gauge->quantity == QUANTITY_COUNTER)
		return amount_at(thread, thread->counts[gauge->source], now);
	credit(episodes, thread, gauge->source, now);
	return thread->shares[gauge->source].total;
}

/* Adds what the quantity has grown by, if the thread is in an episode that is long enough. */
static bool credit(struct episodes *episodes, struct thread *thread, size_t index, uint64_t now)
{
	const struct gauge *const gauge = &episodes->gauges.items[index];

	if (!thread->episodes[gauge->track].depth ||
	    episode_length(thread, gauge->track, now) < gauge->longer_ns)
		return false;

	struct share *const share = &thread->shares[index];
	const struct amount quantity = quantity_of(episodes, thread, gauge, now);
	const struct amount more = { growth(quantity.value, share->mark.value),
				     growth(quantity.added_ns, share->mark.added_ns),
				     growth(quantity.blocked_ns, share->mark.blocked_ns),
				     growth(quantity.preempted_ns, share->mark.preempted_ns) };

	amount_add(&share->mark, more);
	amount_add(&share->total, more);
	amount_add(&sum_of(episodes, thread, index)->amount, more);
	return true;
}

/* ---- Episodes ---- */

static void enter(struct episodes *episodes, struct thread *thread, size_t track, uint64_t now,
		  bool is_whole)
{
	struct episode *const episode = &thread->episodes[track];

	episode->began_at = now;
	episode->added_ns = thread->added_ns;
	episode->depth = 1;
	episode->is_whole = is_whole;
	episode->has_nested = false;
	FOR_EACH_GAUGE(index, episodes, track) {
		const struct gauge *const gauge = &episodes->gauges.items[index];

		if (gauge->quantity == QUANTITY_EDGES) {
			thread->shares[index].mark = (struct amount){ 0 };
			credit(episodes, thread, index, now);
		} else {
			thread->shares[index].mark = quantity_of(episodes, thread, gauge, now);
		}
	}
}

static void leave(struct episodes *episodes, struct thread *thread, size_t track, uint64_t now)
{
	const uint64_t length = episode_length(thread, track, now);
	const int bucket = length ? OPEV_BUCKETS - 1 - __builtin_clzll(length) : 0;

	FOR_EACH_GAUGE(index, episodes, track)
		if (credit(episodes, thread, index, now) && thread->episodes[track].is_whole)
			sum_of(episodes, thread, index)->histogram.counts[bucket]++;
	if (episodes->on_end)
		episodes->on_end(episodes->owner, thread, track, now);
	thread->episodes[track].depth = 0;
}

/* A begin that is no deeper in the stack than the open one shows that the thread has left that. */
static void take_begin(struct episodes *episodes, struct thread *thread, size_t track, uint64_t now,
		       uint64_t stack)
{
	struct episode *const episode = &thread->episodes[track];

	if (episode->depth && episodes->tracks.items[track].state->nests &&
	    (!stack || stack < episode->stack)) {
		episode->depth++;
		episode->has_nested = true;
		return;
	}
	FOR_EACH_GAUGE(index, episodes, track)
		sum_of(episodes, thread, index)->unended += episode->depth && episode->is_whole;
	enter(episodes, thread, track, now, true);
	episode->stack = stack;
}

/* The kernel drops deep calls' returns, and longjmp() skips some, so the stack has the last word.
 */
static void take_end(struct episodes *episodes, struct thread *thread, size_t track, uint64_t now,
		     uint64_t stack)
{
	const struct state *const state = episodes->tracks.items[track].state;
	struct episode *const episode = &thread->episodes[track];
	const bool is_outermost = state->ends_on_return && stack
					  ? stack >= episode->stack + POPPED_BY_RETURN
					  : episode->depth == 1;

	if (episode->depth && is_outermost)
		leave(episodes, thread, track, now);
	else if (episode->depth > 1)
		episode->depth--;
	else if (!episode->depth && thread->is_old && !episode->has_marks &&
		 !state->begin->filter && !episodes->tracks.items[track].is_seeded)
		FOR_EACH_GAUGE(index, episodes, track)
			sum_of(episodes, thread, index)->late++;
}

/* Half of what a mark costs is taken to come before its time stamp, and half after. */
void thread_mark(struct episodes *episodes, struct thread *thread, size_t track, bool is_end,
		 uint64_t now, uint64_t stack)
{
	const uint64_t half = episodes->tracks.items[track].floor_ns / 2;

	thread->added_ns += half;
	(is_end ? take_end : take_begin)(episodes, thread, track, now, stack);
	thread->added_ns += half;
	thread->episodes[track].has_marks = episodes->tracks.items[track].was_hit = true;
}

void thread_found_in(struct episodes *episodes, struct thread *thread, size_t track, uint64_t now)
{
	enter(episodes, thread, track, now, false);
}

static void enter_waits(struct episodes *episodes, struct thread *thread, unsigned wait,
			uint64_t now)
{
	for (size_t i = 0; i < episodes->tracks.count; i++)
		if (episodes->tracks.items[i].state->waits & wait)
			enter(episodes, thread, i, now, false);
}

void thread_found_waiting(struct episodes *episodes, struct thread *thread, unsigned wait,
			  uint64_t now)
{
	thread->wait = wait;
	thread->switched_at = now;
	enter_waits(episodes, thread, wait, now);
}

void thread_switch(struct episodes *episodes, struct thread *thread, unsigned wait, uint64_t now)
{
	const struct amount clocks = amount_at(thread, 0, now);

	thread->blocked_ns = clocks.blocked_ns;
	thread->preempted_ns = clocks.preempted_ns;
	thread->switched_at = now;
	thread->wait = wait;
	if (thread->ready_at && !wait)
		enter_waits(episodes, thread, WAIT_PREEMPTED,
			    MAX(thread->ready_at, episodes->counting_since));
	thread->ready_at = 0;
	for (size_t i = 0; i < episodes->tracks.count; i++) {
		const unsigned waits = episodes->tracks.items[i].state->waits;

		if (waits && !wait && thread->episodes[i].depth)
			leave(episodes, thread, i, now);
		else if (waits & wait)
			enter(episodes, thread, i, now, true);
		else if (waits)
			thread->episodes[i].depth = 0;
	}
}

/* An open episode has had its edge. But if it was left unseen, the begins inside it were edges too.
 */
static bool is_unfinished(const struct episodes *episodes, const struct thread *thread,
			  size_t index)
{
	const struct gauge *const gauge = &episodes->gauges.items[index];
	const struct episode *const episode = &thread->episodes[gauge->track];

	return episode->depth && !episodes->tracks.items[gauge->track].state->waits &&
	       (gauge->quantity != QUANTITY_EDGES || gauge->longer_ns || episode->has_nested);
}

void thread_exit(struct episodes *episodes, struct thread *thread, uint64_t now)
{
	thread_confirm(episodes, thread);
	for (size_t i = 0; i < episodes->tracks.count; i++) {
		if (!episodes->tracks.items[i].state->waits && thread->episodes[i].depth) {
			FOR_EACH_GAUGE(index, episodes, i)
				sum_of(episodes, thread, index)->cut +=
					is_unfinished(episodes, thread, index);
			leave(episodes, thread, i, now);
		}
		thread->episodes[i].depth = 0;
	}
	thread->ended_at = now;
}

void thread_confirm(const struct episodes *episodes, struct thread *thread)
{
	for (size_t i = 0; thread->came_waiting && i < episodes->gauges.count; i++) {
		const struct track *const track =
			&episodes->tracks.items[episodes->gauges.items[i].track];

		sum_of(episodes, thread, i)->moved += track->state->waits || track->is_seeded;
	}
	thread->may_be_dying = thread->came_waiting = false;
}

void thread_went_away(const struct episodes *episodes, struct thread *thread)
{
	for (size_t i = 0; i < episodes->tracks.count; i++) {
		FOR_EACH_GAUGE(index, episodes, i)
			sum_of(episodes, thread, index)->moved += thread->episodes[i].depth > 0;
		thread->episodes[i].depth = 0;
	}
}

void sum_add(struct sum *sum, const struct sum *more)
{
	amount_add(&sum->amount, more->amount);
	sum->unended += more->unended;
	sum->cut += more->cut;
	sum->open += more->open;
	sum->late += more->late;
	sum->moved += more->moved;
	for (size_t i = 0; i < OPEV_BUCKETS; i++)
		sum->histogram.counts[i] += more->histogram.counts[i];
}

void episodes_settle(struct episodes *episodes, uint64_t now)
{
	FOR_EACH_THREAD(thread, episodes)
		for (size_t i = 0; i < episodes->gauges.count; i++) {
			credit(episodes, thread, i, now);
			sum_of(episodes, thread, i)->open += is_unfinished(episodes, thread, i);
		}
	LIST_FOR_EACH(struct gauge, gauge, &episodes->gauges)
		for (size_t site = 0; episodes->is_counting && site < episodes->sites; site++) {
			gauge->settled[site].open = 0;
			sum_add(&gauge->settled[site], &gauge->sums[site]);
			gauge->sums[site] = (struct sum){ 0 };
		}
}

/* An episode that is not yet long enough must not bring in its time from before the start. */
void episodes_start_counting(struct episodes *episodes, uint64_t now)
{
	episodes_settle(episodes, now);
	FOR_EACH_THREAD(thread, episodes)
		for (size_t i = 0; i < episodes->gauges.count; i++)
			if (episodes->gauges.items[i].quantity != QUANTITY_EDGES)
				thread->shares[i].mark = quantity_of(
					episodes, thread, &episodes->gauges.items[i], now);
	episodes->is_counting = true;
	episodes->counting_since = now;
}

void episodes_next_interval(const struct episodes *episodes)
{
	LIST_FOR_EACH(struct gauge, gauge, &episodes->gauges)
		memset(gauge->settled, 0, episodes->sites * sizeof(struct sum));
}
