/* SPDX-License-Identifier: MIT */
/*
 * The marks. Each reads its thread's own copy of the collector's counters, and works on that
 * thread's accounts alone: none takes a lock, calls malloc() or waits for the collector.
 */
#include "region/channel.h"
#include "support/clock.h"

#include <opev-region.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>

/* A thread's own state. A forked child finds it zeroed, and so starts afresh. */
struct marker {
	uint32_t *chains; /* NULL until it has a slot */
	int error;	  /* why its counters cannot be read, or 0 */
	int *fds;
	/* Each of these is laid out as a total. */
	uint64_t *now, *before;
	uint64_t *read_cost; /* what reading the counters adds to them */
	uint64_t *overhead;  /* what the marks themselves have added so far */
	uint64_t room[];
};

enum { MARKER_ARRAYS = 4 };

int opev_region_is_wanted;

static struct channel *channel; /* NULL unless opev is collecting */
static const struct layout *layout;
static size_t total_words, marker_size;
static pthread_key_t at_thread_exit;

static _Thread_local struct {
	struct marker *marker;
	volatile sig_atomic_t is_marking;
} thread;

static void marker_free(void *memory)
{
	const struct marker *const marker = memory;

	/* After an error the numbers may be the program's again. */
	if (marker->chains && !marker->error)
		layout_close(marker->fds, layout->count);
	munmap(memory, marker_size);
	thread.marker = NULL;
}

/* Before the program's own constructors, and before it can close descriptors or change its user. */
__attribute__((constructor(101))) static void attach(void)
{
	const int error = errno;
	struct channel *const found = channel_attach();

	if (found && pthread_key_create(&at_thread_exit, marker_free) == 0) {
		total_words = found->total_words;
		layout = channel_layout(found, total_words);
		marker_size = sizeof(struct marker) +
			      MARKER_ARRAYS * total_words * sizeof(uint64_t) +
			      layout->count * sizeof(int);
		channel = found;
		opev_region_is_wanted = 1;
	}
	errno = error;
}

/* Threads may outlive a dlclose(). */
__attribute__((destructor(101))) static void detach(void)
{
	if (channel)
		pthread_key_delete(at_thread_exit);
}

static void take_reading(struct marker *marker, uint64_t *words)
{
	if (!marker->error)
		marker->error = -layout_read(layout, marker->fds, words + TOTAL_COUNTERS);
	words[TOTAL_NS] = monotonic_ns();
	for (size_t i = TOTAL_NS; i < total_words; i++) {
		marker->overhead[i] += marker->read_cost[i];
		words[i] -= marker->overhead[i];
	}
}

/* A tracepoint on system calls sees each read, and sees it alike every time. */
static void measure_read_cost(struct marker *marker)
{
	enum { TRIALS = 4 };

	for (size_t i = 0; i < layout->count; i++) {
		const size_t word = TOTAL_COUNTERS + layout->counters[i].count_word;
		uint64_t least = UINT64_MAX;

		if (!layout->counters[i].is_traced)
			continue;
		for (int trial = 0; trial < TRIALS; trial++) {
			take_reading(marker, marker->before);
			take_reading(marker, marker->now);
			least = MIN(least, marker->now[word] - marker->before[word]);
		}
		marker->read_cost[word] = least;
	}
}

static bool join(void)
{
	if (!thread.marker) {
		void *const memory = mmap(NULL, marker_size, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (memory == MAP_FAILED)
			return false;
		madvise(memory, marker_size, MADV_WIPEONFORK);
		pthread_setspecific(at_thread_exit, memory);
		thread.marker = memory;
	}

	struct marker *const marker = memset(thread.marker, 0, marker_size);

	if (!(marker->chains = slot_take(channel)))
		return false;
	marker->now = marker->room;
	marker->before = marker->now + total_words;
	marker->read_cost = marker->before + total_words;
	marker->overhead = marker->read_cost + total_words;
	marker->fds = (int *)(marker->overhead + total_words);
	marker->error = -layout_open(layout, marker->fds);
	measure_read_cost(marker);
	return true;
}

/* A new name takes page faults, which the regions around it must not be charged. */
static struct account *add_account(struct marker *marker, struct span name)
{
	take_reading(marker, marker->before);

	struct account *const account = slot_add(channel, marker->chains, name);

	take_reading(marker, marker->now);
	for (size_t i = TOTAL_NS; i < total_words; i++)
		marker->overhead[i] += marker->now[i] - marker->before[i];
	return account;
}

static struct account *find_account(struct span name)
{
	if (!(thread.marker && thread.marker->chains) && !join())
		return NULL;

	struct account *const account = slot_find(channel, thread.marker->chains, name);

	return account ? account : add_account(thread.marker, name);
}

/* It has one writer, so this needs no locked instruction. */
static void add(_Atomic uint64_t *number, int64_t change)
{
	atomic_store_explicit(number,
			      atomic_load_explicit(number, memory_order_relaxed) + (uint64_t)change,
			      memory_order_relaxed);
}

static void begin(struct marker *marker, struct account *account)
{
	add(&account->open, 1);
	if (account->depth++ == 0)
		take_reading(marker, account->words);
}

/*
 * The collector may read at any moment, and the program may die at any: one total is always
 * whole.
 */
static void add_call(struct marker *marker, struct account *account)
{
	take_reading(marker, marker->now);

	const uint32_t edition = atomic_load_explicit(&account->edition, memory_order_relaxed);
	const uint64_t *const old = account_total(account, total_words, edition);
	uint64_t *const new = account_total(account, total_words, edition + 1);

	if (marker->error)
		account->error = marker->error;
	atomic_thread_fence(memory_order_release);
	new[TOTAL_CALLS] = old[TOTAL_CALLS] + 1 + account->inner_calls;
	for (size_t i = TOTAL_NS; i < total_words; i++)
		new[i] = old[i] + (uint64_t)MAX((int64_t)(marker->now[i] - account->words[i]), 0);
	atomic_store_explicit(&account->edition, edition + 1, memory_order_release);
	account->inner_calls = 0;
}

static void end(struct marker *marker, struct account *account)
{
	if (account->depth == 0) {
		add(&account->unmatched_ends, 1);
		return;
	}
	if (--account->depth == 0)
		add_call(marker, account);
	else
		account->inner_calls++;
	add(&account->open, -1);
}

static void mark(struct span name, bool is_begin)
{
	if (name.length == 0 || name.length > LONGEST_REGION_NAME) {
		channel_note(channel, MISHAP_NAME);
		return;
	}
	if (thread.is_marking) {
		channel_note(channel, MISHAP_REENTERED);
		return;
	}
	thread.is_marking = true;
	atomic_signal_fence(memory_order_seq_cst);

	const int error = errno;
	struct account *const account = find_account(name);

	if (!account)
		channel_note(channel, MISHAP_NO_ROOM);
	else if (is_begin)
		begin(thread.marker, account);
	else
		end(thread.marker, account);
	errno = error;
	atomic_signal_fence(memory_order_seq_cst);
	thread.is_marking = false;
}

static struct span fortran_name(const char *name, size_t length)
{
	while (length > 0 && name[length - 1] == ' ')
		length--;
	return (struct span){ name, length };
}

#undef opev_region_begin
#undef opev_region_end

void opev_region_begin(const char *name)
{
	if (channel)
		mark(span_of(name ? name : ""), true);
}

void opev_region_end(const char *name)
{
	if (channel)
		mark(span_of(name ? name : ""), false);
}

void opev_region_begin_(const char *name, size_t length)
{
	if (channel)
		mark(fortran_name(name, length), true);
}

void opev_region_end_(const char *name, size_t length)
{
	if (channel)
		mark(fortran_name(name, length), false);
}
