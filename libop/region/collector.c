/* SPDX-License-Identifier: MIT */
/* Any program may scribble on the channel, so nothing that is read from it is a size or a place. */
#include "count/meter.h"
#include "region/channel.h"
#include "support/clock.h"
#include "support/table.h"

#include <inttypes.h>
#include <opev-collector.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* The calls of a region that one thread, or all, ended between two reads. */
struct calls {
	struct opev_region view;
	uint64_t *total;
	uint64_t wall_ns;
	int error;
	bool has_had_calls; /* in any interval */
	bool has_lost_call; /* that was open at its thread's end */
};

struct region {
	struct calls all;
	uint64_t longest_ns; /* of one thread */
	struct opev_value *least, *greatest;
	LIST_OF(struct calls) threads; /* with OPEV_METER_SEPARATE */

	/* The rest lasts from read to read. */
	struct name *shared;
	uint32_t order;
	uint64_t left_open, unmatched_ends; /* by threads that have ended */
	uint64_t wall_seen, wall_unspent;   /* the latter is of calls that have not ended */
	char name[];
};

/* What the collector knows of a block. */
struct record {
	bool has_ended;	 /* a thread */
	uint64_t seen[]; /* an account's total */
};

struct opev_collector {
	struct opev_meter meter;
	/* The rest lasts from opev_collector_new() to opev_collector_free(). */
	struct channel channel;
	char address[sizeof("-2147483648:-2147483648:18446744073709551615")];
	struct pool regions; /* by name */
	char *records;
	uint32_t record_count, taken_at_sweep;
	struct arena interval; /* for the regions' calls */
	bool is_reported;      /* a read has ended the interval */
	bool is_interim;       /* that read: open calls may yet end */
	uint64_t *total;       /* room for one */
	const struct calls *selected;
};

static struct opev_refusal refuse_in_regions(const struct meter_scope *scope,
					     const struct opev_term *planned)
{
	(void)scope;
	if (is_machine_wide(planned))
		return REFUSAL(IN_REGIONS,
			       "its counter is machine-wide, and cannot follow a region", NULL);
	if (is_stateful(planned))
		return REFUSAL(
			IN_REGIONS,
			"a region reads counters, and a state is followed outside the program",
			"count it without --regions");
	if (is_share(planned))
		return REFUSAL(IN_REGIONS,
			       "its counter cannot filter by mode, and a region has no estimate",
			       "leave the mode out");
	return NO_REFUSAL;
}

/* The groups open here only to show how they can: the marked threads open their own. */
static int open_groups_once(struct opev_meter *meter)
{
	groups_open(&meter->groups, NULL, NULL);
	return results_make(&meter->events);
}

const struct meter_kind regions_kind = { .size = sizeof(struct opev_collector),
					 .read_often = true,
					 .refuse = refuse_in_regions,
					 .open = open_groups_once };

int opev_collector_new(struct opev_meter *meter, struct opev_collector **out)
{
	struct opev_collector *const collector = (struct opev_collector *)meter;
	struct channel *const channel = &collector->channel;

	*out = NULL;
	if (meter->kind != &regions_kind || !meter->is_open || channel->total_words ||
	    meter->scope.opts.target != OPEV_TARGET_THREADS || meter->scope.tasks.count)
		return -EINVAL;

	const struct layout_size size = layout_describe(&meter->groups, NULL);
	int result = channel_create(channel, TOTAL_COUNTERS + size.words, size.bytes);

	if (result == 0 && !(collector->total = calloc(channel->total_words, sizeof(uint64_t))))
		result = -ENOMEM;
	if (result < 0) {
		opev_collector_free(collector);
		return result;
	}
	collector->regions = POOL_OF(struct region, name);
	layout_describe(&meter->groups, (struct layout *)channel->header->layout);
	snprintf(collector->address, sizeof(collector->address), "%d:%d:%" PRIu64, channel->fd,
		 channel->collector, channel->inode);
	*out = collector;
	return 0;
}

void opev_collector_free(struct opev_collector *collector)
{
	if (!collector)
		return;
	channel_destroy(&collector->channel);
	pool_free(&collector->regions);
	arena_release(&collector->interval);
	free(collector->records);
	free(collector->total);
	*collector = (struct opev_collector){ .meter = collector->meter };
}

const char *opev_collector_address(const struct opev_collector *collector)
{
	return collector->address;
}

/* ---- What is known against the values ---- */

static const char *why_a_thread_failed(int error)
{
	switch (error) {
	case EMFILE:
	case ENFILE:
		return "a thread had no descriptors left for its counters; "
		       "raise the limit (ulimit -n)";
	case EACCES:
	case EPERM:
	case ENOSYS:
		return "a thread was not permitted to open its counters; run opev as the program's "
		       "user, and outside its sandbox";
	case EBADF:
		return "a thread could not read its counters: the program closed their "
		       "descriptors during the call";
	case EIO:
		return "a thread could not read its counters: a pinned event found no counter";
	default:
		return "the kernel refused a thread its counters; count fewer events";
	}
}

static bool has_had(const struct opev_collector *collector, enum mishap mishap)
{
	return collector->channel.header->mishaps & 1U << mishap;
}

static const char *const mishaps[MISHAP_KINDS] = {
	[MISHAP_VERSION] =
		"a program's marks are left out, because its libopev is of another release "
		"or word size",
	[MISHAP_NAME] = "marks whose names are empty or longer than 255 bytes are left out",
	[MISHAP_REENTERED] =
		"marks that a signal handler made in the middle of another are left out",
	[MISHAP_NO_ROOM] = "marks were lost: there is room for 131,072 names, and for 390,000 "
			   "summed over the threads that run at a time",
	[MISHAP_NO_MEMORY] = "a process's marks are left out, because it could not map the memory "
			     "that it shares with opev; raise its limits (ulimit -v, ulimit -l)",
	[MISHAP_UNREACHED] =
		"a process's marks are left out, because it could not get at the memory "
		"that it shares with opev; have its launcher keep descriptors open, or "
		"run opev as that process's user",
};

static const char *why_no_values(const struct opev_collector *collector, const struct calls *calls)
{
	if (has_had(collector, MISHAP_NO_ROOM))
		return mishaps[MISHAP_NO_ROOM];
	if (calls->view.calls)
		return calls->total[TOTAL_SPOILT] == calls->view.calls
			       ? why_a_thread_failed(calls->error)
			       : NULL;
	if (calls->view.open)
		return "the region was begun, but no call of it has ended";
	return calls->view.unmatched_ends && !calls->has_had_calls
		       ? "the region was ended, but never begun on that thread"
		       : NULL;
}

static void doubt_calls(const void *owner, const struct event_result *result,
			const struct open_term *term, const struct opev_term *planned,
			struct term_value *value)
{
	const struct opev_collector *const collector = owner;
	const struct opev_region *const region = &collector->selected->view;

	(void)result, (void)term, (void)planned;
	if (region->open && (!collector->is_interim || collector->selected->has_lost_call))
		term_value_doubt(value, PARTIAL("open-region",
						arena_printf(value->arena,
							     "region '%s' had %" PRIu64
							     " begin%s with no end; a call that "
							     "is still open is not counted",
							     region->name, region->open,
							     region->open == 1 ? "" : "s"),
						NULL));
	if (region->unmatched_ends)
		term_value_doubt(value,
				 DOUBT("unmatched-ends",
				       arena_printf(value->arena,
						    "region '%s' had %" PRIu64
						    " end%s with no begin on the same thread",
						    region->name, region->unmatched_ends,
						    region->unmatched_ends == 1 ? "" : "s"),
				       "end each region on the thread that began it"));
	if (collector->selected->total[TOTAL_SPOILT] && !region->reason)
		term_value_doubt(value,
				 PARTIAL("lost-marks",
					 why_a_thread_failed(collector->selected->error), NULL));
	/* A mark with no name belongs to no region. */
	for (enum mishap mishap = 0; mishap < MISHAP_KINDS; mishap++)
		if (mishap != MISHAP_NAME && has_had(collector, mishap))
			term_value_doubt(value, PARTIAL("lost-marks", mishaps[mishap], NULL));
}

/* ---- From the accounts to the regions ---- */

/* Makes the meter's results those of the calls. */
static const struct opev_region *load(struct opev_collector *collector, const struct calls *calls)
{
	layout_load(&collector->meter.groups, calls->total + TOTAL_COUNTERS);
	collector->meter.groups.read_ns = calls->wall_ns;
	collector->selected = calls;
	results_update(&collector->meter.events, doubt_calls, collector);
	return &calls->view;
}

static struct record *record_of(const struct opev_collector *collector, size_t number)
{
	const size_t size =
		offsetof(struct record, seen) + collector->channel.total_words * sizeof(uint64_t);

	return (struct record *)(collector->records + number * size);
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

static void add_calls(struct calls *sum, const struct calls *more, size_t words)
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

	load(collector, calls);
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

	add_calls(&region->all, &calls, words);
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
	const size_t size =
		offsetof(struct record, seen) + collector->channel.total_words * sizeof(uint64_t);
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

/* Takes in the accounts of the threads that have ended, and frees their blocks; or every account.
 */
static int sweep(struct opev_collector *collector, bool takes_all)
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

int opev_collector_tidy(struct opev_collector *collector)
{
	/* A sweep then costs in step with the blocks that were taken since the last. */
	const uint32_t worthwhile = MAX(collector->record_count / 4, FIRST_CHUNK_BLOCKS / 2);

	return collector->channel.header->taken - collector->taken_at_sweep >= worthwhile
		       ? sweep(collector, false)
		       : 0;
}

/* No thread was in it for longer, and they cannot have been in it for longer together. */
static uint64_t spend_wall_time(struct region *region)
{
	const uint64_t wall = region->shared->wall;
	const uint64_t clock = wall + (wall >> WALL_BITS ? monotonic_ns() : 0);
	const uint64_t passed = (clock - region->wall_seen) & WALL_MASK;
	/* A thread that was held up between the clock and the word sets it back a little. */
	const uint64_t unspent =
		region->wall_unspent + (passed > WALL_MASK - NS_PER_SECOND ? 0 : passed);
	const uint64_t spent = MIN(MAX(unspent, region->longest_ns), region->all.total[TOTAL_NS]);

	region->wall_seen = clock;
	region->wall_unspent = wall >> WALL_BITS && unspent > spent ? unspent - spent : 0;
	return spent;
}

static int by_thread(const void *left, const void *right)
{
	const int one = ((const struct calls *)left)->view.thread;
	const int other = ((const struct calls *)right)->view.thread;

	return (one > other) - (one < other);
}

/* An exec, or a number that is used again, gives one thread two accounts. */
static void finish_threads(const struct opev_collector *collector, struct region *region)
{
	struct calls *const items = region->threads.items;
	size_t kept = 0;

	if (region->threads.count)
		qsort(items, region->threads.count, sizeof(*items), by_thread);
	for (size_t i = 0; i < region->threads.count; i++) {
		if (kept && by_thread(&items[kept - 1], &items[i]) == 0)
			add_calls(&items[kept - 1], &items[i], collector->channel.total_words);
		else
			items[kept++] = items[i];
		items[kept - 1].wall_ns = items[kept - 1].total[TOTAL_NS];
		items[kept - 1].view.reason = why_no_values(collector, &items[kept - 1]);
	}
	region->threads.count = kept;
}

static int by_order(const void *left, const void *right)
{
	const struct region *const one = *(void *const *)left, *const other = *(void *const *)right;

	return one->order == other->order ? strcmp(one->name, other->name)
					  : (one->order > other->order ? 1 : -1);
}

int opev_collector_read(struct opev_collector *collector)
{
	const bool is_separate = scope_has(&collector->meter.scope, OPEV_METER_SEPARATE);

	if (channel_was_rung(&collector->channel))
		channel_note(&collector->channel, MISHAP_UNREACHED);
	collector->is_interim = false;
	if (sweep(collector, true) < 0)
		return -ENOMEM;
	if (collector->regions.count)
		qsort(collector->regions.items, collector->regions.count, sizeof(void *), by_order);
	POOL_FOR_EACH(struct region, region, &collector->regions) {
		struct opev_region *const view = &region->all.view;

		region->all.wall_ns = spend_wall_time(region);
		view->reason = why_no_values(collector, &region->all);
		view->least = view->threads > 1 && !is_separate ? region->least : NULL;
		view->greatest = view->least ? region->greatest : NULL;
		finish_threads(collector, region);
	}
	return 0;
}

int opev_collector_read_interim(struct opev_collector *collector)
{
	const int result = opev_collector_read(collector);

	collector->is_interim = true;
	return result;
}

const struct opev_region *opev_collector_select(struct opev_collector *collector, size_t index)
{
	const struct region *const region =
		index < collector->regions.count ? collector->regions.items[index] : NULL;

	return region ? load(collector, &region->all) : NULL;
}

const struct opev_region *opev_collector_select_thread(struct opev_collector *collector,
						       size_t index, size_t thread)
{
	const struct region *const region = collector->regions.items[index];

	return thread < region->threads.count ? load(collector, &region->threads.items[thread])
					      : NULL;
}

const char *opev_collector_warning(const struct opev_collector *collector, size_t index)
{
	for (enum mishap mishap = 0; mishap < MISHAP_KINDS; mishap++)
		if (has_had(collector, mishap) && index-- == 0)
			return mishaps[mishap];
	return NULL;
}
