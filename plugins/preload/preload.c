/* SPDX-License-Identifier: MIT */
/*
 * The preload that changes events as they are opened. It stands in front of syscall(), as the C
 * library has no other way to perf_event_open. After its start it takes no lock and allocates
 * nothing, so threads, fork() and signal handlers need no care.
 */
#include "support/swap.h"
#include "support/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { ARGUMENTS = 6, CPU_ARGUMENT = 2, LARGEST_ATTR = 1024 };

typedef long syscall_fn(long number, ...);

/* The program may be built for a later kernel, with a larger attr. */
union attr_copy {
	struct perf_event_attr attr;
	char bytes[LARGEST_ATTR];
};

static struct swap {
	uint64_t words[SWAP_WORDS];
	struct swap_tally *tally; /* NULL if the file cannot be had */
} swaps[MAX_SWAPS];
static size_t swap_count;
static bool is_paused;

EXPORTED swap_pause_fn opev_preload_pause;

void opev_preload_pause(int pauses)
{
	is_paused = pauses;
}

/* An allocator may call syscall() before any constructor has run. */
static syscall_fn *next_syscall(void)
{
	static syscall_fn *found;
	syscall_fn *next = __atomic_load_n(&found, __ATOMIC_RELAXED);

	if (!next) {
		next = (syscall_fn *)dlsym(RTLD_NEXT, "syscall");
		__atomic_store_n(&found, next, __ATOMIC_RELAXED);
	}
	return next;
}

static struct swap_tally *map_tallies(const char *path)
{
	const int file = open(path, O_RDWR | O_CLOEXEC);

	if (file < 0)
		return NULL;

	void *const tallies = mmap(NULL, MAX_SWAPS * sizeof(struct swap_tally),
				   PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	close(file);
	return tallies == MAP_FAILED ? NULL : tallies;
}

/* Returns the name of the file of tallies, or NULL if there is no such swap. */
static const char *read_swap(size_t index, struct swap *swap)
{
	char name[sizeof(SWAP_VARIABLE) + 20];

	snprintf(name, sizeof(name), SWAP_VARIABLE, index);

	const char *const value = secure_getenv(name);
	struct span rest = span_of(value ? value : ""), word;

	for (size_t i = 0; i < SWAP_WORDS; i++)
		if (!span_next(&rest, ':', &word) || !parse_number(word, 16, &swap->words[i]))
			return NULL;
	return swap->words[SWAP_TALLY] < MAX_SWAPS ? rest.start : NULL;
}

static void read_swaps(void)
{
	const int error = errno;
	const char *mapped = "", *path;
	struct swap_tally *tallies = NULL;

	for (; swap_count < MAX_SWAPS && (path = read_swap(swap_count, &swaps[swap_count]));
	     swap_count++) {
		if (strcmp(path, mapped) != 0)
			tallies = map_tallies(mapped = path);
		if (tallies)
			swaps[swap_count].tally = &tallies[swaps[swap_count].words[SWAP_TALLY]];
	}
	errno = error;
}

/* Before the program can clear its environment, drop its rights or change its root. */
__attribute__((constructor)) static void start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, read_swaps);
}

static const struct swap *find_swap(const struct perf_event_attr *attr)
{
	for (size_t i = is_paused ? 0 : swap_count; i-- > 0;) {
		const uint64_t *const words = swaps[i].words;

		if (attr->type == words[SWAP_FROM_TYPE] &&
		    (attr->config & ~words[SWAP_FROM_IGNORED]) == words[SWAP_FROM_CONFIG])
			return &swaps[i];
	}
	return NULL;
}

static long open_attr(const struct perf_event_attr *attr, const long args[ARGUMENTS])
{
	return next_syscall()(SYS_perf_event_open, attr, args[1], args[2], args[3], args[4]);
}

static bool is_on_cpu(const long args[ARGUMENTS])
{
	return (int)args[CPU_ARGUMENT] >= 0;
}

static long open_swapped(const struct swap *swap, union attr_copy *copy, const long args[ARGUMENTS])
{
	const uint64_t *const words = swap->words;
	struct perf_event_attr *const attr = &copy->attr;
	const uint64_t bits = (attr_bits(attr) & ~words[SWAP_BITS_MASK]) | words[SWAP_BITS];

	attr->type = (uint32_t)words[SWAP_TYPE];
	attr->config = words[SWAP_CONFIG];
	attr->config1 = words[SWAP_CONFIG1];
	attr->config2 = words[SWAP_CONFIG2];
	attr->bp_type = (uint32_t)words[SWAP_BP_TYPE];
	memcpy(copy->bytes + ATTR_BITS_OFFSET, &bits, sizeof(bits));
	if (attr->size < PERF_ATTR_SIZE_VER1)
		attr->size = PERF_ATTR_SIZE_VER1; /* the first with config2 */
	return open_attr(attr, args);
}

static void keep_tally(const struct swap *swap, const struct perf_event_attr *asked, long result,
		       const long args[ARGUMENTS])
{
	uint32_t remarks = SWAP_WAS_OPENED;

	if (asked->exclude_user != asked->exclude_kernel)
		remarks |= asked->exclude_user ? SWAP_ASKED_KERNEL : SWAP_ASKED_USER;
	if ((swap->words[SWAP_FLAGS] & SWAP_ONE_KIND) && !is_on_cpu(args))
		remarks |= SWAP_WAS_PARTIAL;
	if (result >= 0)
		__atomic_fetch_or(&swap->tally->remarks, remarks, __ATOMIC_RELAXED);
	__atomic_store_n(&swap->tally->last_error, result < 0 ? errno : 0, __ATOMIC_RELAXED);
}

static long open_for_stand_in(const struct swap *swap, const struct perf_event_attr *asked,
			      union attr_copy *copy, const long args[ARGUMENTS])
{
	const uint64_t flags = swap->words[SWAP_FLAGS];
	long result;

	if ((flags & SWAP_ABSENT) || ((flags & SWAP_NEEDS_CPU) && !is_on_cpu(args))) {
		errno = ENOENT;
		return -1;
	}
	/* ENOENT is how a PMU refuses a CPU of another kind. */
	while ((result = open_swapped(swap, copy, args)) < 0 && errno == ENOENT &&
	       (swap->words[SWAP_FLAGS] & SWAP_HAS_FALLBACK) && swap > swaps)
		swap--;
	if (swap->tally)
		keep_tally(swap, asked, result, args);
	return result;
}

static bool has_mode_tag(const struct perf_event_attr *attr)
{
	return attr->type != PERF_TYPE_BREAKPOINT &&
	       (attr->bp_type & ~(uint32_t)MODE_TAG_MODES) == MODE_TAG;
}

static void restore_modes(struct perf_event_attr *attr)
{
	attr->exclude_user = !!(attr->bp_type & MODE_TAG_NO_USER);
	attr->exclude_kernel = !!(attr->bp_type & MODE_TAG_NO_KERNEL);
	attr->exclude_hv = !!(attr->bp_type & MODE_TAG_NO_HYPERVISOR);
	attr->bp_type = 0;
}

/* The program's attr is left as it is: it may be read-only, or be used again. */
__attribute__((noinline)) static long open_event(const long args[ARGUMENTS])
{
	const struct perf_event_attr *asked;

	memcpy(&asked, &args[0], sizeof(args[0]));
	start();

	const struct swap *const swap = asked ? find_swap(asked) : NULL;

	if (!swap && !(asked && has_mode_tag(asked)))
		return open_attr(asked, args);

	const size_t size = asked->size ? asked->size : PERF_ATTR_SIZE_VER0;
	union attr_copy copy = { .bytes = { 0 } };

	if (size < PERF_ATTR_SIZE_VER0 || size > sizeof(copy)) {
		errno = E2BIG;
		return -1;
	}
	memcpy(&copy, asked, size);
	if (has_mode_tag(asked))
		restore_modes(&copy.attr);
	return swap ? open_for_stand_in(swap, asked, &copy, args) : open_attr(&copy.attr, args);
}

/* It reads six arguments, however many were passed, as the C library's own does. */
EXPORTED __attribute__((no_sanitize("address"))) long syscall(long sysno, ...)
{
	long args[ARGUMENTS];
	va_list list;

	va_start(list, sysno);
	for (int i = 0; i < ARGUMENTS; i++)
		args[i] = va_arg(list, long);
	va_end(list);
	if (sysno == SYS_perf_event_open)
		return open_event(args);
	return next_syscall()(sysno, args[0], args[1], args[2], args[3], args[4], args[5]);
}
