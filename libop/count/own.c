/* SPDX-License-Identifier: MIT */
#include "count/own.h"

#include "host/pmu.h"
#include "resolve/plan.h"
#include "support/clock.h"
#include "support/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_MEMBERS = 64, WORD_BITS = 64 };

struct counter_pages {
	size_t count;
	pthread_t thread;
	/* For a page without a clock: its lock at the last read(), and that read's times. */
	uint32_t lock;
	bool has_times;
	uint64_t enabled, running; /* less the monotonic clock */
	struct perf_event_mmap_page *items[MOST_MEMBERS];
};

uint64_t fd_identity(int fd)
{
	uint64_t identity = 0;

	return ioctl(fd, PERF_EVENT_IOC_ID, &identity) == 0 ? identity : 0;
}

int fd_move_aside(int fd, int command)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);

	/* Higher still, the table of descriptors would make each fork() slower. */
	const int lowest = (int)MIN(limit.rlim_cur, FD_SETSIZE) / 2;
	const int moved = fd < lowest ? fcntl(fd, command, lowest) : -1;

	if (moved < 0)
		return fd;
	syscall(SYS_close, fd);
	return moved;
}

/* Each takes the page's index less 1. */
#if defined(__x86_64__) || defined(__i386__)
/* The kernel clears the top-down register and its slots as it reads them, and keeps their sums. */
static bool is_plain_counter(uint32_t number)
{
	enum { RDPMC_METRICS = 1 << 29, RDPMC_SLOTS = 1 << 30 | 3 };

	return !(number & RDPMC_METRICS) && number != RDPMC_SLOTS;
}

#define read_counter(number) __builtin_ia32_rdpmc((int)(number))
#define read_cycles() __builtin_ia32_rdtsc()
#elif defined(__aarch64__)
enum { CYCLE_COUNTER = 31 };

#define is_plain_counter(number) ((number) <= CYCLE_COUNTER)
#define READ_REGISTER(name, value) __asm__ volatile("mrs %0, " name : "=r"(value))
/* A register's name is part of the instruction. */
#define CASE(tens, units)                                                                          \
	case tens##units:                                                                          \
		READ_REGISTER("pmevcntr" #tens #units "_el0", value);                              \
		return value
#define TEN_CASES(tens)                                                                            \
	CASE(tens, 0);                                                                             \
	CASE(tens, 1);                                                                             \
	CASE(tens, 2);                                                                             \
	CASE(tens, 3);                                                                             \
	CASE(tens, 4);                                                                             \
	CASE(tens, 5);                                                                             \
	CASE(tens, 6);                                                                             \
	CASE(tens, 7);                                                                             \
	CASE(tens, 8);                                                                             \
	CASE(tens, 9)

static uint64_t read_counter(uint32_t number)
{
	uint64_t value;

	switch (number) {
		TEN_CASES();
		TEN_CASES(1);
		TEN_CASES(2);
		CASE(3, 0);
	default:
		READ_REGISTER("pmccntr_el0", value);
		return value;
	}
}

static uint64_t read_cycles(void)
{
	uint64_t value;

	READ_REGISTER("cntvct_el0", value);
	return value;
}
#else
#define is_plain_counter(number) false
#define read_counter(number) UINT64_C(0)
#define read_cycles() UINT64_C(0)
#endif

void pages_drop(struct counter_pages *pages)
{
	while (pages && pages->count)
		munmap(pages->items[--pages->count], (size_t)getpagesize());
}

void pages_free(struct counter_pages **pages)
{
	pages_drop(*pages);
	if (*pages)
		munmap(*pages, sizeof(**pages));
	*pages = NULL;
}

static struct counter_pages *pages_new(void)
{
	struct counter_pages *pages = mmap(NULL, sizeof(*pages), PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	pages->thread = pthread_self();
	/* The kernel leaves the members' pages out of a child. */
	if (madvise(pages, sizeof(*pages), MADV_WIPEONFORK) < 0)
		pages_free(&pages);
	return pages;
}

void pages_add(struct counter_pages **pages, size_t member, int fd)
{
	if (member == 0)
		*pages = pages_new();
	if (!*pages)
		return;

	struct perf_event_mmap_page *const page =
		member < MOST_MEMBERS
			? mmap(NULL, (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0)
			: MAP_FAILED;

	if (page != MAP_FAILED)
		(*pages)->items[(*pages)->count++] = page;
	if (page == MAP_FAILED || !page->cap_user_rdpmc)
		pages_free(pages);
}

/* The nanoseconds since the kernel wrote the page. */
static uint64_t page_age(const volatile struct perf_event_mmap_page *page)
{
	const unsigned shift = page->time_shift;
	uint64_t cycles = read_cycles();

	if (page->cap_user_time_short)
		cycles = page->time_cycles + ((cycles - page->time_cycles) & page->time_mask);
	return page->time_offset + (cycles >> shift) * page->time_mult +
	       ((cycles & ((UINT64_C(1) << shift) - 1)) * page->time_mult >> shift);
}

/* While the lock stays as it is, the group has been on the PMU, so both its times have run. */
static bool read_times(const struct counter_pages *pages, uint32_t lock, uint64_t *words)
{
	const volatile struct perf_event_mmap_page *const page = pages->items[0];
	const bool has_clock = page->cap_user_time;
	const uint64_t passed = has_clock ? page_age(page) : monotonic_ns();

	words[WORD_ENABLED] = passed + (has_clock ? page->time_enabled : pages->enabled);
	words[WORD_RUNNING] = passed + (has_clock ? page->time_running : pages->running);
	return has_clock || (pages->has_times && pages->lock == lock);
}

static bool read_count(const volatile struct perf_event_mmap_page *page, uint64_t *count)
{
	uint32_t lock;

	do {
		lock = page->lock;
		atomic_signal_fence(memory_order_seq_cst);

		const uint32_t index = page->index;
		const unsigned unused = WORD_BITS - page->pmc_width;

		if (!index || !page->cap_user_rdpmc || !is_plain_counter(index - 1))
			return false;
		*count = (uint64_t)page->offset +
			 (uint64_t)((int64_t)(read_counter(index - 1) << unused) >> unused);
		atomic_signal_fence(memory_order_seq_cst);
	} while (page->lock != lock);
	return true;
}

bool pages_read(struct counter_pages *pages, uint64_t *words)
{
	if (!pages || !pages->count || !pthread_equal(pages->thread, pthread_self()))
		return false;

	const volatile struct perf_event_mmap_page *const leader = pages->items[0];
	uint64_t *const counts = pages->count > 1 ? words + WORD_COUNTS : words;
	uint32_t lock;
	bool is_read;

	words[0] = pages->count;
	do {
		lock = leader->lock;
		atomic_signal_fence(memory_order_seq_cst);
		is_read = leader->index && read_times(pages, lock, words);
		for (size_t i = 0; is_read && i < pages->count; i++)
			is_read = read_count(pages->items[i], &counts[i]);
		atomic_signal_fence(memory_order_seq_cst);
	} while (is_read && leader->lock != lock);
	pages->lock = lock;
	pages->has_times &= is_read;
	return is_read;
}

void pages_note_times(struct counter_pages *pages, const uint64_t *words)
{
	if (!pages || !pages->count || !pthread_equal(pages->thread, pthread_self()))
		return;

	const uint64_t now = monotonic_ns();

	pages->enabled = words[WORD_ENABLED] - now;
	pages->running = words[WORD_RUNNING] - now;
	pages->has_times = true;
}
