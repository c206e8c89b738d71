/* SPDX-License-Identifier: MIT */
/* From the rings' records, merged by time, to what befell each thread. */
#include "state/watch.h"

#include <stdlib.h>

#define NO_RECORD UINT64_MAX

/* Words of a sample, and those of any other record counted from its end. */
enum { SAMPLE_ID = 1, SAMPLE_THREAD, SAMPLE_TIME, SAMPLE_COUNTS = SAMPLE_TIME + 5 };
enum { BACK_TO_ID = 1, BACK_TO_TIME, BACK_TO_THREAD };
/* In the record of a thread's start or end. Each is followed by its parent. */
enum { TASK_PROCESS = 1, TASK_THREAD };

static struct perf_event_header header_of(const uint64_t *word)
{
	struct perf_event_header header;

	memcpy(&header, word, sizeof(header));
	return header;
}

static int half_of(const uint64_t *word, size_t half)
{
	int32_t halves[2];

	memcpy(halves, word, sizeof(halves));
	return halves[half];
}

static const uint64_t *word_at(const struct ring *ring, uint64_t position)
{
	return (const void *)(ring->data + (position & (ring->size - 1)));
}

static uint64_t time_of_next(const struct watched_cpu *cpu)
{
	if (cpu->at == cpu->end)
		return NO_RECORD;

	const struct perf_event_header header = header_of(word_at(&cpu->ring, cpu->at));
	const size_t word = header.type == PERF_RECORD_SAMPLE
				    ? SAMPLE_TIME
				    : header.size / sizeof(uint64_t) - BACK_TO_TIME;

	return *word_at(&cpu->ring, cpu->at + word * sizeof(uint64_t));
}

static const struct origin *find_origin(const struct watched_cpu *cpu, uint64_t id)
{
	size_t low = 0, high = cpu->origins.count;

	while (high - low > 1) {
		const size_t middle = (low + high) / 2;

		*(cpu->origins.items[middle].id <= id ? &low : &high) = middle;
	}
	return &cpu->origins.items[low];
}

/* All that is known of the threads is void from here until the rings have been emptied. */
static void lose(struct watch *watch)
{
	watch->blind_until = NO_RECORD;
}

struct thread *watch_add_thread(struct watch *watch, int id, size_t site, bool is_old, uint64_t now)
{
	struct episodes *const episodes = &watch->episodes;
	struct thread *const thread = thread_add(episodes, id, site, now);

	if (!thread) {
		lose(watch);
		return NULL;
	}
	thread->is_old = is_old;
	for (size_t i = 0; is_old && watch->blind_until && i < episodes->spare_words; i++)
		thread->counts[episodes->counters + i] = UNKNOWN_COUNT;
	return thread;
}

/* One that the census missed was dying then, or else has come from another cgroup. */
static struct thread *add_stranger(struct watch *watch, int id, size_t site, uint64_t now)
{
	enum { DYING_MS = 100 };
	struct thread *const thread =
		watch_add_thread(watch, id, site, watch->has_old_threads, now);

	if (thread && id > 0 && watch_is_on_cpus(watch))
		thread->may_be_dying =
			!watch->cgroup || now < watch->census_at + DYING_MS * NS_PER_MS;
	return thread;
}

/*
 * On whole CPUs a thread still switches after its end, at last with the id -1. The idle task of
 * every CPU has the id 0, and so has a task in another PID namespace.
 */
static struct thread *thread_of(struct watch *watch, const struct watched_cpu *cpu,
				const uint64_t *ids, const struct origin *origin)
{
	int id = half_of(ids, 1);

	if (id < 0)
		return NULL;
	if (id == 0)
		id = -1 - (int)(cpu - watch->cpus.items);

	struct thread *thread = thread_find(&watch->episodes, id);

	if (!thread)
		thread = add_stranger(watch, id, origin->site, cpu->next_time);
	if (!thread || thread->ended_at)
		return NULL;
	thread->process = half_of(ids, 0);
	return thread;
}

/* On tasks a count is the thread's own on that CPU, and otherwise the CPU's. */
static void take_counts(const struct watch *watch, const struct watched_cpu *cpu,
			struct thread *thread, const uint64_t *counts)
{
	const size_t count = watch->counters.count;
	uint64_t *const last =
		watch_is_on_cpus(watch) ? cpu->counts
		: thread ? thread->counts + count * (size_t)(1 + cpu - watch->cpus.items)
			 : NULL;

	for (size_t i = 0; last && i < count; i++) {
		if (thread && last[i] <= counts[i])
			thread->counts[i] += counts[i] - last[i];
		last[i] = counts[i];
	}
}

static void take_sample(struct watch *watch, const struct watched_cpu *cpu, const uint64_t *words,
			size_t count)
{
	const struct origin *const origin = find_origin(cpu, words[SAMPLE_ID]);
	const struct member *const member = origin->member;
	struct thread *const thread = thread_of(watch, cpu, words + SAMPLE_THREAD, origin);

	take_counts(watch, cpu, thread, words + SAMPLE_COUNTS);
	/* With no registers to give, the last word is their ABI, which is then 0. */
	if (thread && member->role != ROLE_SWITCH)
		thread_mark(&watch->episodes, thread, member->track, member->role == ROLE_END,
			    cpu->next_time, member->has_stack ? words[count - 1] : 0);
}

/* A new thread waits for its first CPU. On whole CPUs it may have been put in another cgroup. */
static void take_fork(struct watch *watch, const uint64_t *words, const struct origin *origin,
		      uint64_t now)
{
	const int id = half_of(words + TASK_THREAD, 0);
	struct thread *thread = thread_find(&watch->episodes, id);

	if (thread)
		thread_remove(&watch->episodes, thread);
	if (id <= 0 || watch->groups->scope->opts.target == OPEV_TARGET_THREADS)
		return;
	thread = watch_add_thread(watch, id, origin->site, false, now);
	if (!thread)
		return;
	thread->process = half_of(words + TASK_PROCESS, 0);
	if (watch_is_on_cpus(watch))
		thread->ready_at = now;
	else
		thread_found_waiting(&watch->episodes, thread, WAIT_PREEMPTED, now);
}

/* A thread that executes a program takes the id of its process's first, which has ended by then. */
static void take_exec(struct episodes *episodes, int id)
{
	struct thread *const first = thread_find(episodes, id), *heir = NULL;

	if (first && !first->ended_at)
		return;
	FOR_EACH_THREAD(thread, episodes)
		if (thread->process == id && !thread->ended_at)
			heir = thread;
	if (first)
		thread_remove(episodes, first);
	if (heir)
		thread_renumber(episodes, heir, id);
}

/* A thread that gains privileges by an exec is said to end. On CPUs it is then seen to map code. */
static void take_mapping(const struct episodes *episodes, const uint64_t *ids)
{
	struct thread *const thread = thread_find(episodes, half_of(ids, 1));

	if (thread)
		thread->ended_at = 0;
}

/* A move between cgroups has no record. It shows when a switch does not follow from the last. */
static void take_switch(struct watch *watch, struct thread *thread, unsigned misc, uint64_t now)
{
	const unsigned wait = !(misc & PERF_RECORD_MISC_SWITCH_OUT)	   ? 0
			      : misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? WAIT_PREEMPTED
									   : WAIT_BLOCKED;

	if (watch->cgroup && thread->switched_at > watch->census_at && !wait == !thread->wait)
		thread_went_away(&watch->episodes, thread);
	thread->came_waiting |= watch->cgroup && !wait && !thread->wait && !thread->ready_at;
	if (!thread->may_be_dying)
		thread_confirm(&watch->episodes, thread);
	thread_switch(&watch->episodes, thread, wait, now);
}

static void take_record(struct watch *watch, const struct watched_cpu *cpu, const uint64_t *words)
{
	const struct perf_event_header header = header_of(words);
	const size_t count = header.size / sizeof(uint64_t);

	if (header.type == PERF_RECORD_SAMPLE) {
		take_sample(watch, cpu, words, count);
		return;
	}

	const struct origin *const origin = find_origin(cpu, words[count - BACK_TO_ID]);
	const uint64_t *const ids = words + count - BACK_TO_THREAD;
	const int id = half_of(ids, 1);
	struct thread *thread;

	switch (header.type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (id && (thread = thread_of(watch, cpu, ids, origin)))
			take_switch(watch, thread, header.misc, cpu->next_time);
		break;
	case PERF_RECORD_FORK:
		take_fork(watch, words, origin, cpu->next_time);
		break;
	case PERF_RECORD_COMM:
		if (id <= 0 || !(header.misc & PERF_RECORD_MISC_COMM_EXEC))
			break;
		take_exec(&watch->episodes, id);
		if ((thread = thread_of(watch, cpu, ids, origin)))
			thread_confirm(&watch->episodes, thread);
		break;
	case PERF_RECORD_EXIT:
		if (!id || !(thread = thread_of(watch, cpu, ids, origin)))
			break;
		thread_exit(&watch->episodes, thread, cpu->next_time);
		if (!watch_is_on_cpus(watch) && id != thread->process)
			thread_remove(&watch->episodes, thread);
		break;
	case PERF_RECORD_THROTTLE:
		lose(watch);
		break;
	default:
		break;
	}
}

/*
 * Gives the kernel back the room of what has been read. Only a ring that was all but full can have
 * turned a record away, and that is asked afterwards, so that no loss slips in between.
 */
static void give_back(struct watch *watch, const struct watched_cpu *cpu)
{
	const size_t size = (size_t)(cpu->at - cpu->ring.control->data_tail);

	ring_consume(&cpu->ring, size);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	if (size + ring_held(&cpu->ring) + 2 * watch->record_bytes > cpu->ring.size)
		lose(watch);
}

/* Takes a CPU's records up to that time. */
static void take_run(struct watch *watch, struct watched_cpu *cpu, uint64_t until)
{
	enum { PARTS_GIVEN_BACK = 16 };
	const struct ring *const ring = &cpu->ring;

	while (cpu->next_time <= until) {
		const uint64_t *words = word_at(ring, cpu->at);
		const size_t size = header_of(words).size;

		if ((cpu->at & (ring->size - 1)) + size > ring->size &&
		    size <= watch->record_bytes) {
			ring_peek(ring, (size_t)(cpu->at - ring->control->data_tail),
				  watch->unsplit, size);
			words = watch->unsplit;
		}
		if (header_of(words).type == PERF_RECORD_MMAP)
			take_mapping(&watch->episodes, word_at(ring, cpu->at + sizeof(*words)));
		else if (size > watch->record_bytes)
			lose(watch);
		else if (cpu->next_time > watch->blind_until)
			take_record(watch, cpu, words);
		cpu->at += size;
		cpu->next_time = time_of_next(cpu);
		if (cpu->at - ring->control->data_tail > ring->size / PARTS_GIVEN_BACK)
			give_back(watch, cpu);
	}
}

static void start_afresh(struct watch *watch)
{
	episodes_forget_threads(&watch->episodes);
	LIST_FOR_EACH(struct watched_cpu, cpu, &watch->cpus)
		for (size_t i = 0; i < watch->counters.count; i++)
			cpu->counts[i] = UNKNOWN_COUNT;
	watch->has_old_threads = true;
	watch->blind_until = watch_now(watch);
	watch_take_census(watch, watch->blind_until);
}

/*
 * A thread writes each record before it goes on. So if one is from before the time at which the
 * rings were looked at, all of that thread's earlier ones are there too. Later ones wait.
 */
void watch_drain_to(struct watch *watch, uint64_t now)
{
	struct watched_cpu *const cpus = watch->cpus.items, *const end = cpus + watch->cpus.count;

	for (struct watched_cpu *cpu = cpus; cpu < end; cpu++) {
		cpu->end = cpu->at + ring_held(&cpu->ring);
		cpu->next_time = time_of_next(cpu);
	}
	for (;;) {
		struct watched_cpu *first = cpus;
		uint64_t until = now;

		for (struct watched_cpu *cpu = cpus + 1; cpu < end; cpu++) {
			const struct watched_cpu *const later =
				cpu->next_time < first->next_time ? first : cpu;

			until = later->next_time < until ? later->next_time : until;
			first = later == cpu ? first : cpu;
		}
		if (first->next_time > now)
			break;
		take_run(watch, first, until);
	}
	for (const struct watched_cpu *cpu = cpus; cpu < end; cpu++)
		if (cpu->ring.control)
			give_back(watch, cpu);
	watch->has_lost |= watch->episodes.is_counting && watch->blind_until == NO_RECORD;
	if (watch->blind_until == NO_RECORD)
		start_afresh(watch);
}

uint64_t watch_drain(struct watch *watch)
{
	const uint64_t now = watch_now(watch);

	watch_drain_to(watch, now);
	return now;
}
