/* SPDX-License-Identifier: MIT */
/*
 * From the threads' accounts to the regions' calls. Any program may scribble on the channel, so
 * nothing that is read from it is a size or a place.
 */
#include "region/collector.h"
#include "support/clock.h"

#include <stdlib.h>
#include <sys/param.h>

/* What the collector knows of a block. */
struct record {
	bool has_ended;	 /* a thread */
	uint64_t seen[]; /* an account's total */
};

const struct opev_region *calls_load(struct opev_collector *collector, const struct calls *calls)
{
	layout_load(&collector->meter.groups, calls->total + TOTAL_COUNTERS);
	collector->meter.groups.read_ns = calls->wall_ns;
	collector->selected = calls;
	results_update(&collector->meter.events, calls_doubt, collector);
	return &calls->view;
}

static size_t record_bytes(const struct opev_collector *collector)
{
	return offsetof(struct record, seen) + collector->channel.total_words * sizeof(uint64_t);
}

static struct record *record_of(const struct opev_collector *collector, size_t number)
{
	return (struct record *)(collector->records + number * record_bytes(collector));
}

/* A block that is whole and of that kind, or NULL. */
static void *block_of(struct opev_collector *collector, uint32_t number, enum block_kind kind)
{
	struct block *const block = number && number <= collector->record_count
					    ? channel_block(&collector->channel, number)
					    : NULL;

	return block && block->kind == kind ? block : NULL;
}

static void start_interval(struct opev_collector *collector, struct region *region)
{
	const size_t events = collector->meter.events.results.count;
	struct arena *const arena = &collector->interval;

	region->all = (struct calls){ .view = { .name = region->name,
						.open = region->left_open,
						.unmatched_ends = region->unmatched_ends,
						.thread = -1 },
				      .total = arena_alloc(arena, collector->channel.total_words *
									  sizeof(uint64_t)),
				      .has_had_calls = region->all.has_had_calls };
	region->least = arena_alloc(arena, events * sizeof(struct opev_value));
	region->greatest = arena_alloc(arena, events * sizeof(struct opev_value));
	region->longest_ns = region->threads.count = 0;
}

static struct region *region_of(struct opev_collector *collector, struct name *shared)
{
	char name[LONGEST_REGION_NAME + 1] = "";

	memcpy(name, shared->text, LONGEST_REGION_NAME);

	struct region *const region = pool_intern(&collector->regions, name, strlen(name) + 1);

	if (region && !region->shared) {
		region->shared = shared;
		region->order = shared->order;
		start_interval(collector, region);
	}
	return region && !collector->interval.has_failed ? region : NULL;
}

void calls_add(struct calls *sum, const struct calls *more, size_t words)
{
	for (size_t i = 0; i < words; i++)
		sum->total[i] += more->total[i];
	sum->view.calls += more->view.calls;
	sum->view.open += more->view.open;
	sum->view.unmatched_ends += more->view.unmatched_ends;
	sum->view.thread_seconds += more->view.thread_seconds;
	sum->has_had_calls |= more->has_had_calls;
	sum->has_lost_call |= more->has_lost_call;
	if (more->error)
		sum->error = more->error;
}

/* One thread without a value leaves the least and the greatest unknown. */
static void widen_extremes(struct opev_collector *collector, struct region *region,
			   const struct calls *calls)
{
	const bool is_first = region->all.view.threads == 1;

	calls_load(collector, calls);
	for (size_t i = 0; i < collector->meter.events.results.count; i++) {
		const struct opev_value value =
			calls->total[TOTAL_SPOILT]
				? not_counted("")
				: collector->meter.events.results.items[i].view.value;
		const bool is_absent = value.status == OPEV_NOT_COUNTED;

		if (!is_first && region->least[i].status == OPEV_NOT_COUNTED)
			continue;
		if (is_first || is_absent || value.real < region->least[i].real)
			region->least[i] = value;
		if (is_first || is_absent || value.real > region->greatest[i].real)
			region->greatest[i] = value;
		region->least[i].reason = region->greatest[i].reason = NULL;
	}
}

static void keep_thread(struct opev_collector *collector, struct region *region, struct calls calls,
			const struct thread *thread)
{
	struct arena *const arena = &collector->interval;

	calls.total =
		arena_copy(arena, calls.total, collector->channel.total_words * sizeof(uint64_t));
	calls.view.thread_name = arena_strndup(arena, thread->name, THREAD_NAME_BYTES - 1);
	LIST_ADD(arena, &region->threads, calls);
}

/* Takes in what an account has gained. */
static int take_account(struct opev_collector *collector, struct account *account, uint64_t *seen,
			const struct thread *thread, bool has_ended)
{
	const size_t words = collector->channel.total_words;
	struct name *const name = block_of(collector, account->name, BLOCK_NAME);
	struct region *const region = name ? region_of(collector, name) : NULL;
	uint64_t *const total = collector->total;
	uint32_t edition;

	if (!region)
		return name ? -ENOMEM : 0;
	do {
		edition = account->edition;
		memcpy(total, account_total(account, words, edition), words * sizeof(uint64_t));
		atomic_thread_fence(memory_order_acquire);
	} while (edition != account->edition);

	const bool has_had_calls = total[TOTAL_CALLS] > 0;

	for (size_t i = 0; i < words; i++) {
		total[i] -= seen[i];
		seen[i] = has_ended ? 0 : seen[i] + total[i];
	}

	const struct calls calls = { .view = { .name = region->name,
					       .calls = total[TOTAL_CALLS],
					       .open = account->depth,
					       .unmatched_ends = account->unmatched_ends,
					       .threads = 1,
					       .thread_seconds =
						       (double)total[TOTAL_NS] / NS_PER_SECOND,
					       .thread = thread->id },
				     .total = total,
				     .wall_ns = total[TOTAL_NS],
				     .error = account->error,
				     .has_had_calls = has_had_calls,
				     .has_lost_call = has_ended && account->depth };

	calls_add(&region->all, &calls, words);
	region->longest_ns = MAX(region->longest_ns, calls.wall_ns);
	region->all.view.threads += calls.view.calls > 0;
	if (has_ended) {
		region->left_open += calls.view.open;
		region->unmatched_ends += calls.view.unmatched_ends;
		if (calls.view.open)
			name_move_wall(name, -1);
	}
	if (scope_has(&collector->meter.scope, OPEV_METER_SEPARATE))
		keep_thread(collector, region, calls, thread);
	else if (calls.view.calls)
		widen_extremes(collector, region, &calls);
	return collector->interval.has_failed ? -ENOMEM : 0;
}

static int grow_records(struct opev_collector *collector)
{
	const uint32_t used = collector->channel.header->blocks_used;
	const uint32_t count = MAX(MIN(used, CHANNEL_BLOCKS), collector->record_count);
	const size_t size = record_bytes(collector);
	char *const records = reallocarray(collector->records, count + 1, size);

	if (!records)
		return -ENOMEM;
	memset(records + (collector->record_count + 1) * size, 0,
	       (count - collector->record_count) * size);
	collector->records = records;
	collector->record_count = count;
	return 0;
}

static bool has_ended(struct thread *thread)
{
	const int result = pthread_mutex_trylock(&thread->life);

	if (result == 0 || result == EOWNERDEAD)
		pthread_mutex_unlock(&thread->life);
	return result != EBUSY;
}

int accounts_sweep(struct opev_collector *collector, bool takes_all)
{
	int result = grow_records(collector);

	if (collector->is_reported) {
		arena_release(&collector->interval);
		collector->interval = (struct arena){ 0 };
		POOL_FOR_EACH(struct region, region, &collector->regions)
			start_interval(collector, region);
	}
	collector->is_reported = takes_all;
	collector->taken_at_sweep = collector->channel.header->taken;
	for (uint32_t number = 1; result == 0 && number <= collector->record_count; number++) {
		struct thread *const thread = block_of(collector, number, BLOCK_THREAD);

		record_of(collector, number)->has_ended = thread && has_ended(thread);
	}
	/* A thread may have added accounts just before its end. */
	result = result < 0 ? result : grow_records(collector);
	for (uint32_t number = 1; result == 0 && number <= collector->record_count; number++) {
		struct account *const account = block_of(collector, number, BLOCK_ACCOUNT);
		const uint32_t owner = account ? account->thread : 0;
		const struct thread *const thread = block_of(collector, owner, BLOCK_THREAD);
		const bool is_last = thread && record_of(collector, owner)->has_ended;

		if (thread && (takes_all || is_last))
			result = take_account(collector, account,
					      record_of(collector, number)->seen, thread, is_last);
		if (is_last)
			channel_give_back(&collector->channel, number);
	}
	for (uint32_t number = 1; result == 0 && number <= collector->record_count; number++)
		if (record_of(collector, number)->has_ended)
			channel_give_back(&collector->channel, number);
	return result < 0 || collector->interval.has_failed ? -ENOMEM : 0;
}
