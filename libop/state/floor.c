/* SPDX-License-Identifier: MIT */
/* Marks measure themselves. How much is found by following a state in which the caller does
 * nothing. */
#include "state/states.h"

#include "support/attr.h"
#include "support/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Others may take the CPU meanwhile, so the least of several short rounds is taken. */
enum { ROUNDS = 12, EPISODES = 16 };

typedef void idle_fn(void);

static __attribute__((noinline)) void do_nothing(void)
{
	__asm__ volatile("");
}

#ifdef __x86_64__
/* A uprobe on a push is emulated. Most other instructions take a second trap, and far longer. */
__attribute__((visibility("hidden"))) idle_fn floor_emulated, floor_stepped;
__asm__(".pushsection .text\n"
	".globl floor_emulated, floor_stepped\n"
	".hidden floor_emulated, floor_stepped\n"
	"floor_emulated: push %rbp; pop %rbp; ret\n"
	"floor_stepped: mov %eax, %eax; ret\n"
	".popsection");

static bool is_emulated(const struct opev_counter *probe)
{
	const int fd = open(probe->native.probe, O_RDONLY | O_CLOEXEC);
	unsigned char code[2] = { 0 };

	if (fd >= 0) {
		if (pread(fd, code, sizeof(code), (off_t)probe->native.config[2]) < 0)
			code[0] = 0;
		close(fd);
	}

	const bool is_push = (code[code[0] == 0x41] & 0xf8) == 0x50;
	const bool is_nop = code[0] == 0x90 || (code[0] == 0x0f && code[1] == 0x1f);

	return is_push || is_nop || code[0] == 0xe8 || code[0] == 0xe9 || code[0] == 0xeb;
}
#else
#define floor_emulated do_nothing
#define floor_stepped do_nothing

static bool is_emulated(const struct opev_counter *probe)
{
	(void)probe;
	return false;
}
#endif

bool is_slowed_by_marks(const struct opev_term *planned)
{
	const struct opev_counter *const counter = planned->counters.items;

	return counter->state || attr_is_clock(&counter->attr) ||
	       (counter->pmu && !counter->native.probe);
}

enum mark_kind mark_kind_of(const struct state *state)
{
	if (state->begin->attr.type == PERF_TYPE_BREAKPOINT)
		return MARK_BREAKPOINT;
	if (state->begin->native.only_mode != OPEV_MODE_USER)
		return MARK_TRACEPOINT;
	return is_emulated(state->begin) ? MARK_EMULATED : MARK_STEPPED;
}

/* The spec of a uprobe on the caller's own code, by the lines "START-END MODE OFFSET ... PATH". */
static const char *own_probe(struct arena *arena, uintptr_t address)
{
	for (char *line = file_read_text(arena, "/proc/self/maps"), *rest; line;
	     line = strchr(line + 1, '\n')) {
		const uint64_t start = strtoull(line, &rest, 16);

		if (*rest != '-' || address < start || address >= strtoull(rest + 1, &rest, 16))
			continue;

		const uint64_t offset = strtoull(rest + strlen(" r-xp"), &rest, 16);

		rest += strcspn(rest, "/\n");
		return arena_printf(arena, "state:begin=\"uprobe:%.*s:%#" PRIx64 "\"",
				    (int)strcspn(rest, "\n"), rest, offset + address - start);
	}
	return NULL;
}

static idle_fn *function_for(enum mark_kind kind)
{
	return kind == MARK_EMULATED ? floor_emulated : floor_stepped;
}

static __attribute__((noinline)) void do_nothing_else(void)
{
	__asm__ volatile("nop");
}

/* A page fault stands in for a tracepoint: two samplers of one fault have nothing between them. */
static const char *spec_for(struct arena *arena, enum mark_kind kind)
{
	if (kind == MARK_TRACEPOINT)
		return "state:begin=\"page-faults\":end=\"page-faults\"";
	if (kind == MARK_BREAKPOINT)
		return arena_printf(arena, "state:begin=\"mem:%#jx:x\":end=\"mem:%#jx:x\"",
				    (uintmax_t)(uintptr_t)do_nothing,
				    (uintmax_t)(uintptr_t)do_nothing_else);
	return own_probe(arena, (uintptr_t)function_for(kind));
}

static void run_episode(enum mark_kind kind, char *page)
{
	if (kind == MARK_TRACEPOINT) {
		madvise(page, 1, MADV_DONTNEED);
		*(volatile char *)page = 1;
	} else if (kind == MARK_BREAKPOINT) {
		idle_fn *volatile const marks[] = { do_nothing, do_nothing_else };

		marks[0]();
		marks[1]();
	} else if (kind == MARK_EMULATED) {
		floor_emulated();
	} else {
		floor_stepped();
	}
}

/* Leaves in `least`, for each term, the least that an episode came to. */
static void run_rounds(struct states *states, enum mark_kind kind, double *least)
{
	char *const page =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	states_start(states);
	for (int round = 0; page != MAP_FAILED && round < ROUNDS; round++) {
		for (int i = 0; i < EPISODES; i++)
			run_episode(kind, page);
		states_read(states);
		for (size_t i = 0; i < states->terms.count; i++) {
			const struct state_term *const own = &states->terms.items[i];

			if (own->term->refusal.cause || states->fault || states->has_lost)
				continue;

			const double mean = (double)states->watch.episodes.gauges.items[own->gauge]
						    .settled->amount.value /
					    EPISODES;

			least[i] = round && least[i] < mean ? least[i] : mean;
		}
		states_next_interval(states);
	}
	if (page != MAP_FAILED)
		munmap(page, 1);
}

static void add_term(struct states *states, const struct opev_term *planned)
{
	struct open_groups *const groups = states->watch.groups;
	struct open_term *const term = term_new(groups, planned, &groups->scope->cpus);

	if (term)
		LIST_ADD(&groups->arena, &states->terms, (struct state_term){ .term = term });
}

/* Adds the same counters, kept to another state. */
static void add_gated(struct states *states, const struct opev_term *model,
		      const struct state *state)
{
	struct arena *const arena = &states->watch.groups->arena;
	struct opev_term *const planned = arena_copy(arena, model, sizeof(*model));
	struct opev_counter *const counters =
		arena_copy(arena, model->counters.items, model->counters.count * sizeof(*counters));

	if (!planned || !counters)
		return;
	planned->counters.items = counters;
	for (size_t i = 0; i < model->counters.count; i++)
		counters[i].during = state;
	add_term(states, planned);
}

static bool is_gated_counter(const struct open_term *term)
{
	return !term->planned->counters.items->state && !term->refusal.cause;
}

/* The samples are as large as the real ones, since they carry the same counters. */
static void measure_on(struct open_groups *groups, const struct opev_term *timed,
		       struct floors *floors, enum mark_kind kind, const struct states *model)
{
	struct states states = { .watch.groups = groups, .sharers = SIZE_MAX };
	double *const least = NEW(groups, double, model->terms.count + 1);
	size_t next = 1;

	ids_add(&groups->arena, &groups->threads, gettid());
	add_term(&states, timed);
	LIST_FOR_EACH(struct state_term, own, &model->terms)
		if (is_gated_counter(own->term))
			add_gated(&states, own->term->planned, timed->counters.items->state);
	if (groups->arena.has_failed)
		return;
	states_open(&states);
	run_rounds(&states, kind, least);
	states_close(&states);
	floors->of[kind].ns = (uint64_t)least[0];
	LIST_FOR_EACH(struct state_term, own, &model->terms) {
		const double count = is_gated_counter(own->term) ? least[next++] : 0;

		if (count > 0 && least[0] > 0 && is_slowed_by_marks(own->term->planned))
			LIST_ADD(floors->arena, &floors->of[kind].counters,
				 (struct counter_floor){ own->term->planned, count / least[0] });
	}
}

void floor_measure(struct floors *floors, enum mark_kind kind, const struct states *model)
{
	const struct opev_meter_opts opts = { .size = sizeof(opts), .target = OPEV_TARGET_THREADS };
	struct meter_scope scope;
	struct open_groups groups = { .scope = &scope };
	const char *const spec = spec_for(&groups.arena, kind);
	struct opev_plan *plan;

	floors->of[kind].is_tried = true;
	if (scope_init(&scope, &groups.arena, model->watch.groups->scope->ctx, &opts) == 0 &&
	    spec && groups_resolve(&groups, spec, 0, &plan) == 0)
		measure_on(&groups, plan->events.items->terms.items, floors, kind, model);
	floors->arena->has_failed |= groups.arena.has_failed;
	groups_free(&groups);
}
