/* SPDX-License-Identifier: MIT */
/* Work whose counts are known, and counting it. */
#include "tools/verify/checks.h"

#include "support/text.h"
#include "tools/common/cli.h"
#include "tools/common/target.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { CHASE_BYTES = 128 << 20, CHASE_STRIDE = 256, SLEEP_NS = 200000 };

static const char no_memory[] = "there is not enough memory for the work";

const char *work_loop(size_t n)
{
	size_t first = 0, second = 0;

#define LOOP(code, ...) __asm__ volatile(code : "+r"(n), "+r"(first), "+r"(second) : : __VA_ARGS__)
#ifdef __x86_64__
	LOOP("1: add $1, %1; add $1, %2; sub $1, %0; jnz 1b", "cc");
#elif defined(__aarch64__)
	LOOP("1: add %1, %1, #1; add %2, %2, #1; subs %0, %0, #1; b.ne 1b", "cc");
#elif defined(__powerpc64__)
	LOOP("1: xori %1, %1, 1; xori %2, %2, 1; addic. %0, %0, -1; bne 1b", "cr0", "xer");
#else
	(void)(n + first + second);
	return "there is no loop of known length for this architecture";
#endif
	return NULL;
}

const char *work_calls(size_t n)
{
	while (n--)
		getppid();
	return NULL;
}

static long times_switched(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* A sleep that is over before it begins keeps the CPU, and so does not count as a turn. */
const char *work_sleeps(size_t n)
{
	const long until = times_switched() + (long)n;

	for (size_t tries = 0; times_switched() < until; tries++) {
		if (tries > 10 * n)
			return "this system does not say when a task gives up the CPU";
		nanosleep(&(struct timespec){ .tv_nsec = SLEEP_NS }, NULL);
	}
	return NULL;
}

static void *map_small_pages(size_t size)
{
	void *const memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

/* A sanitizer's own pages would be counted too. */
__attribute__((no_sanitize("address", "thread"))) static const char *touch_pages(size_t n,
										 bool in_kernel)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *const memory = map_small_pages(n * page);

	if (!memory)
		return no_memory;
	for (size_t i = 0; i < n; i++)
		if (in_kernel)
			syscall(SYS_getcpu, memory + i * page, NULL, NULL);
		else
			((volatile char *)memory)[i * page] = 1;
	munmap(memory, n * page);
	return NULL;
}

const char *work_user_pages(size_t n)
{
	return touch_pages(n, false);
}

const char *work_kernel_pages(size_t n)
{
	return touch_pages(n, true);
}

/* Marsaglia's xorshift. The state lasts, so that no predictor meets the same run twice. */
static uint64_t next_random(void)
{
	static uint64_t state = 1;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state;
}

const char *work_random_branches(size_t n)
{
	/* The compiler cannot turn a volatile statement into a conditional move. */
	while (n--)
		if (next_random() >> 32 & 1)
			__asm__ volatile("nop");
	return NULL;
}

struct link {
	struct link *next;
	char unused[CHASE_STRIDE - sizeof(struct link *)];
};

/* Sattolo's shuffle, which leaves a single cycle through all the links. */
static struct link *make_chain(void)
{
	struct link *const links = map_small_pages(CHASE_BYTES);

	for (size_t i = 0; links && i < CHASE_BYTES / sizeof(*links); i++) {
		struct link *const other = &links[i ? next_random() % i : 0];

		links[i].next = i ? other->next : other;
		other->next = &links[i];
	}
	return links;
}

const char *work_chase(size_t n)
{
	static struct link *volatile place;
	struct link *link = place ? place : make_chain();

	if (!link)
		return no_memory;
	while (n--)
		link = link->next;
	place = link;
	return NULL;
}

const char *work_mixed(size_t n)
{
	const char *const failure = work_chase(n);

	work_loop(10 * n);
	work_random_branches(n);
	work_calls(n / 10);
	work_sleeps(n / 10000 + 1);
	return failure ? failure : work_user_pages(n / 100 + 1);
}

static double nanoseconds(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Returns why some event is not open as it was asked for, or NULL. */
static const char *open_meter(const struct trial *trial, const char *modifiers,
			      struct opev_meter **meter)
{
	const struct opev_meter_opts opts = { .size = sizeof(opts),
					      .target = OPEV_TARGET_THREADS,
					      .flags = OPEV_METER_EXACT };
	const struct opev_result *result;
	const char *specs = modifiers ? "" : trial->event;

	/* Braces put the modifiers on any spelling of an event. */
	for (struct span list = span_of(modifiers ? modifiers : ""), item;
	     modifiers && span_next(&list, ',', &item);)
		specs = arena_printf(&cli_arena, "%s%s{%s}:%.*s", specs, *specs ? "," : "",
				     trial->event, SPAN_ARGS(item));
	if (opev_meter_new(trial->ctx, &opts, meter) < 0 ||
	    opev_meter_add_list(*meter, specs) < 0 || opev_meter_open(*meter) < 0)
		return arena_strdup(&cli_arena, opev_ctx_error(trial->ctx)->message);
	for (size_t i = 0; (result = opev_meter_result(*meter, i)); i++) {
		const struct opev_refusal *const refusal =
			result->refusal ? result->refusal : result->user_only;

		if (refusal)
			return reason_with_hint(&cli_arena, refusal->cause, refusal->remedy);
	}
	return NULL;
}

static void run(struct opev_meter *meter, work_fn *work, size_t n, struct measurement *into)
{
	const struct opev_result *result;

	opev_meter_reset(meter);
	into->wall_ns = -nanoseconds(CLOCK_MONOTONIC);
	opev_meter_start(meter);
	into->cpu_ns = -nanoseconds(CLOCK_THREAD_CPUTIME_ID);
	into->obstacle = work(n);
	into->cpu_ns += nanoseconds(CLOCK_THREAD_CPUTIME_ID);
	opev_meter_stop(meter);
	into->wall_ns += nanoseconds(CLOCK_MONOTONIC);
	into->ran = !into->obstacle;
	opev_meter_read(meter);
	while (!into->obstacle && into->count < MAX_MEASURED &&
	       (result = opev_meter_result(meter, into->count))) {
		if (result->value.status == OPEV_NOT_COUNTED)
			into->obstacle = arena_strdup(&cli_arena, result->value.reason);
		into->is_inexact |= result->value.status != OPEV_EXACT;
		into->values[into->count++] = result->value.real;
	}
}

struct measurement measure_work(const struct trial *trial, const char *modifiers, work_fn *work,
				size_t n, bool is_net)
{
	struct opev_meter *meter = NULL;
	struct measurement once = { .obstacle = open_meter(trial, modifiers, &meter) },
			   twice = { 0 };

	/* The first turn is not counted, since it may set the work up. */
	if (!once.obstacle)
		once.obstacle = work(1);
	if (!once.obstacle)
		run(meter, work, n, &once);
	if (!once.obstacle && is_net)
		run(meter, work, 2 * n, &twice);
	opev_meter_free(meter);
	if (once.obstacle || !is_net)
		return once;
	for (size_t i = 0; i < twice.count; i++)
		twice.values[i] -= once.values[i];
	twice.is_inexact |= once.is_inexact;
	return twice;
}
