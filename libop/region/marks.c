/* SPDX-License-Identifier: MIT */
/*
 * The marks. Each reads its thread's own copy of the collector's counters, and adds to that
 * thread's accounts alone: none waits for a lock or for the collector, or calls malloc().
 */
#include "region/channel.h"
#include "support/clock.h"

#include <opev-region.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

/* A thread's own state. A forked child finds it zeroed, and so starts afresh. */
struct marker {
	struct thread *thread; /* NULL until it has joined */
	uint32_t thread_number;
	_Atomic uint32_t accounts_root;
	int error;	  /* why its counters cannot be read, or 0 */
	uint64_t opening; /* how often they have been opened */
	struct own_counters *counters;
	/* Each of these is laid out as a total. */
	uint64_t *now, *before;
	uint64_t *read_cost; /* what reading the counters adds to them */
	uint64_t *overhead;  /* what the marks themselves have added so far */
	uint64_t room[];
};

enum { MARKER_ARRAYS = 4, BRANCH_MASK = (1 << BRANCH_BITS) - 1 };

int opev_region_is_wanted;

static struct channel channel;
static const struct layout *layout; /* NULL if marks cannot be counted */
static size_t marker_size;
static pthread_key_t at_thread_exit;

static _Thread_local struct {
	struct marker *marker;
	volatile sig_atomic_t is_marking;
} this_thread;

static void marker_free(void *memory)
{
	const struct marker *const marker = memory;

	this_thread.marker = NULL;
	if (marker->thread) {
		prctl(PR_GET_NAME, marker->thread->name);
		layout_close(layout, marker->counters);
	}
	munmap(memory, marker_size);
}

/* Before the program's own constructors, and before it can close descriptors or change its user. */
__attribute__((constructor(101))) static void attach(void)
{
	const int error = errno;

	opev_region_is_wanted = channel_attach(&channel);
	if (channel.header && pthread_key_create(&at_thread_exit, marker_free) == 0) {
		layout = (const struct layout *)channel.header->layout;
		marker_size = sizeof(struct marker) +
			      MARKER_ARRAYS * channel.total_words * sizeof(uint64_t) +
			      sizeof(struct own_counters) +
			      layout->count * sizeof(struct own_counter);
	}
	errno = error;
}

/* Threads may outlive a dlclose(). */
__attribute__((destructor(101))) static void detach(void)
{
	if (layout)
		pthread_key_delete(at_thread_exit);
}

static void open_counters(struct marker *marker)
{
	layout_close(layout, marker->counters);
	marker->error = -layout_open(layout, marker->counters);
	marker->opening++;
}

/* If the program has closed the counters, new ones serve the calls that begin from now on. */
static void take_reading(struct marker *marker, uint64_t *words, uint64_t now)
{
	if (!marker->error)
		marker->error = -layout_read(layout, marker->counters, now, words + TOTAL_COUNTERS);
	if (marker->error == EBADF) {
		open_counters(marker);
		if (!marker->error)
			marker->error = -layout_read(layout, marker->counters, UINT64_MAX,
						     words + TOTAL_COUNTERS);
	}
	words[TOTAL_NS] = now;
	for (size_t i = TOTAL_NS; i < channel.total_words; i++) {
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
			take_reading(marker, marker->before, monotonic_ns());
			take_reading(marker, marker->now, monotonic_ns());
			least = MIN(least, marker->now[word] - marker->before[word]);
		}
		marker->read_cost[word] = least;
	}
}

static struct thread *add_thread(uint32_t *number)
{
	struct thread *const thread = channel_take(&channel, number);
	pthread_mutexattr_t attr;

	if (!thread)
		return NULL;
	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&thread->life, &attr);
	pthread_mutexattr_destroy(&attr);
	thread->id = gettid();
	prctl(PR_GET_NAME, thread->name);
	if (pthread_mutex_trylock(&thread->life) == 0)
		thread->block.kind = BLOCK_THREAD;
	return thread;
}

static struct marker *join(void)
{
	if (!this_thread.marker) {
		void *const memory = mmap(NULL, marker_size, PROT_READ | PROT_WRITE,
					  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		if (memory == MAP_FAILED) {
			channel_note(&channel, MISHAP_NO_MEMORY);
			return NULL;
		}
		madvise(memory, marker_size, MADV_WIPEONFORK);
		pthread_setspecific(at_thread_exit, memory);
		this_thread.marker = memory;
	}

	struct marker *const marker = memset(this_thread.marker, 0, marker_size);

	marker->now = marker->room;
	marker->before = marker->now + channel.total_words;
	marker->read_cost = marker->before + channel.total_words;
	marker->overhead = marker->read_cost + channel.total_words;
	marker->counters = (struct own_counters *)(marker->overhead + channel.total_words);
	if (!(marker->thread = add_thread(&marker->thread_number)))
		return NULL;
	open_counters(marker);
	measure_read_cost(marker);
	return marker;
}

static uint32_t hash_of(struct span text)
{
	uint32_t hash = 0;

	for (size_t i = 0; i < text.length; i++)
		hash = (hash ^ (unsigned char)text.start[i]) * UINT32_C(0x9e3779b1);
	return hash ^ hash >> (CHAR_BIT * sizeof(hash) / 2);
}

/* Where a name or an account is in a tree, or would be. */
struct search {
	struct span text;
	uint32_t hash, path; /* the latter is what is left of the hash */
	_Atomic uint32_t *link;
};

/* NULL at an empty link, or if a block cannot be mapped. */
static void *descend(struct search *search)
{
	struct block *block;

	for (; *search->link && (block = channel_block(&channel, *search->link));
	     search->link = &block->branches[search->path & BRANCH_MASK],
	     search->path >>= BRANCH_BITS) {
		if (block->hash != search->hash)
			continue;

		const struct name *const name = block->kind == BLOCK_ACCOUNT
							? ((struct account *)block)->mapped_name
							: (struct name *)block;

		if (name->length == search->text.length &&
		    memcmp(name->text, search->text.start, name->length) == 0)
			return block;
	}
	return NULL;
}

/* Other threads may be adding names too. Gives its number, or 0. */
static uint32_t find_name(struct span text, uint32_t hash)
{
	struct search search = { text, hash, hash, &channel.header->names_root };
	struct name *name = NULL;
	uint32_t number = 0;

	for (uint32_t found = 0;; found = 0) {
		const _Atomic uint32_t *const start = search.link;
		const bool was_empty = !*start;

		if (descend(&search)) {
			if (name)
				channel_give_back(&channel, number);
			return *search.link;
		}
		if (!was_empty && search.link == start)
			return 0;
		if (!name && channel.header->names >= CHANNEL_NAMES) {
			channel_note(&channel, MISHAP_NO_ROOM);
			return 0;
		}
		if (!name && !(name = channel_take(&channel, &number)))
			return 0;
		name->block.hash = hash;
		name->order = channel.header->names;
		name->length = (uint32_t)text.length;
		memcpy(name->text, text.start, text.length);
		name->block.kind = BLOCK_NAME;
		if (atomic_compare_exchange_strong(search.link, &found, number)) {
			channel.header->names++;
			return number;
		}
	}
}

static struct account *add_account(const struct marker *marker, const struct search *search)
{
	const uint32_t name = find_name(search->text, search->hash);
	uint32_t number;
	struct account *const account = name ? channel_take(&channel, &number) : NULL;

	if (!account)
		return NULL;
	account->block.hash = search->hash;
	account->name = name;
	account->mapped_name = channel_block(&channel, name);
	account->thread = marker->thread_number;
	atomic_fetch_add(&account->mapped_name->wall, 0); /* takes the page's fault now */
	account->block.kind = BLOCK_ACCOUNT;
	*search->link = number;
	return account;
}

/* A new name takes page faults, which the regions around it must not be charged. */
static struct account *find_account(struct marker *marker, struct span text)
{
	const uint32_t hash = hash_of(text);
	struct search search = { text, hash, hash, &marker->accounts_root };
	struct account *account = descend(&search);

	if (account)
		return account;
	take_reading(marker, marker->before, monotonic_ns());

	const uint64_t opening = marker->opening;

	account = add_account(marker, &search);
	take_reading(marker, marker->now, monotonic_ns());
	for (size_t i = TOTAL_NS; opening == marker->opening && i < channel.total_words; i++)
		marker->overhead[i] += marker->now[i] - marker->before[i];
	return account;
}

/* It has one writer, so this needs no locked instruction. Returns the sum. */
static uint64_t add(_Atomic uint64_t *number, int change)
{
	const uint64_t sum = atomic_load_explicit(number, memory_order_relaxed) + (uint64_t)change;

	atomic_store_explicit(number, sum, memory_order_relaxed);
	return sum;
}

static void begin(struct marker *marker, struct account *account)
{
	if (add(&account->depth, 1) > 1)
		return;
	take_reading(marker, account->words, name_move_wall(account->mapped_name, 1));
	account->opening = marker->opening;
}

/* The collector may read at any moment, and the program may die at any: one total is whole. */
static void add_call(struct marker *marker, struct account *account)
{
	take_reading(marker, marker->now, name_move_wall(account->mapped_name, -1));

	const uint32_t edition = atomic_load_explicit(&account->edition, memory_order_relaxed);
	const uint64_t *const old = account_total(account, channel.total_words, edition);
	uint64_t *const new = account_total(account, channel.total_words, edition + 1);
	const int error = account->opening != marker->opening ? EBADF : marker->error;
	const uint64_t calls = 1 + account->inner_calls;

	if (error)
		account->error = error;
	atomic_thread_fence(memory_order_release);
	new[TOTAL_CALLS] = old[TOTAL_CALLS] + calls;
	new[TOTAL_SPOILT] = old[TOTAL_SPOILT] + (error ? calls : 0);
	for (size_t i = TOTAL_NS; i < channel.total_words; i++) {
		const int64_t change = (int64_t)(marker->now[i] - account->words[i]);

		new[i] = old[i] + (change < 0 || (error && i != TOTAL_NS) ? 0 : (uint64_t)change);
	}
	atomic_store_explicit(&account->edition, edition + 1, memory_order_release);
	account->inner_calls = 0;
}

static void end(struct marker *marker, struct account *account)
{
	const uint64_t depth = atomic_load_explicit(&account->depth, memory_order_relaxed);

	if (depth == 1)
		add_call(marker, account);
	else if (depth)
		account->inner_calls++;
	add(depth ? &account->depth : &account->unmatched_ends, depth ? -1 : 1);
}

/* Not before the first mark, since a program may load the library and mark nothing. */
static void ring_once(void)
{
	static atomic_bool has_rung;
	const int error = errno;

	if (!has_rung && !atomic_exchange(&has_rung, true))
		channel_ring(&channel);
	errno = error;
}

static void mark(struct span name, bool is_begin)
{
	if (!layout) {
		ring_once();
		return;
	}
	if (name.length == 0 || name.length > LONGEST_REGION_NAME) {
		channel_note(&channel, MISHAP_NAME);
		return;
	}
	if (this_thread.is_marking) {
		channel_note(&channel, MISHAP_REENTERED);
		return;
	}
	this_thread.is_marking = true;
	atomic_signal_fence(memory_order_seq_cst);

	const int error = errno;
	struct marker *const marker =
		this_thread.marker && this_thread.marker->thread ? this_thread.marker : join();
	struct account *const account = marker ? find_account(marker, name) : NULL;

	if (account)
		(is_begin ? begin : end)(marker, account);
	errno = error;
	atomic_signal_fence(memory_order_seq_cst);
	this_thread.is_marking = false;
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
	if (opev_region_is_wanted)
		mark(span_of(name ? name : ""), true);
}

void opev_region_end(const char *name)
{
	if (opev_region_is_wanted)
		mark(span_of(name ? name : ""), false);
}

void opev_region_begin_(const char *name, size_t length)
{
	if (opev_region_is_wanted)
		mark(fortran_name(name, length), true);
}

void opev_region_end_(const char *name, size_t length)
{
	if (opev_region_is_wanted)
		mark(fortran_name(name, length), false);
}
