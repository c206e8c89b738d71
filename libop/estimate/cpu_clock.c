/* SPDX-License-Identifier: MIT */
#include "estimate/cpu_clock.h"

#include "count/ring.h"

#include <stdlib.h>

enum { RING_BYTES = 32 * 1024, RING_MARGIN = 128 };

struct cpu_clock {
	struct open_group *group;
	struct ring *rings;		  /* for each CPU */
	LIST_OF(struct known_task) tasks; /* on the heap */
	bool has_gaps;
	cpu_sample_fn *visit;
	void *user;
};

struct sample {
	struct perf_event_header header;
	uint32_t process, task;
	uint64_t time;
};

struct cpu_clock *cpu_clock_open(struct open_groups *groups, uint64_t period)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = PERF_COUNT_SW_CPU_CLOCK,
					      .sample_period = period,
					      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
					      .exclude_idle = 1 };
	const struct ids *const cpus = &groups->scope->online;
	struct cpu_clock *const clock = NEW(groups, struct cpu_clock, 1);
	struct ring *const rings = NEW(groups, struct ring, cpus->count);
	struct open_group *const group = group_of_attr(groups, &groups->helpers, attr, cpus);
	struct open_failure failure;

	if (groups->arena.has_failed)
		return NULL;
	*clock = (struct cpu_clock){ group, .rings = rings };
	group->threads = any_site;
	group->members.items[0]->attr = attr;

	int result = group_open(groups, group, &failure);

	for (size_t i = 0; result == 0 && i < cpus->count; i++)
		result = ring_map(&rings[i], group->members.items[0]->fds[i], RING_BYTES);
	if (result < 0)
		cpu_clock_close(clock);
	return result < 0 ? NULL : clock;
}

void cpu_clock_switch(const struct cpu_clock *clock, bool on)
{
	group_switch(clock->group, on);
}

void cpu_clock_close(struct cpu_clock *clock)
{
	if (!clock)
		return;
	for (size_t i = 0; i < clock->group->cpus.count; i++)
		ring_unmap(&clock->rings[i]);
	group_close(clock->group);
	free(clock->tasks.items);
}

void cpu_clock_tell(struct cpu_clock *clock, struct known_task task)
{
	if (clock && LIST_ADD(NULL, &clock->tasks, task) < 0)
		clock->has_gaps = true;
}

static int compare_ids(const void *left, const void *right)
{
	const struct known_task *const a = left, *const b = right;

	return (a->id > b->id) - (a->id < b->id);
}

/* Leaves one entry for each, in order. */
static void sort_tasks(struct cpu_clock *clock)
{
	struct known_task *const tasks = clock->tasks.items;
	size_t kept = 0;

	qsort(tasks, clock->tasks.count, sizeof(*tasks), compare_ids);
	for (size_t i = 0; i < clock->tasks.count; i++)
		if (kept == 0 || tasks[kept - 1].id != tasks[i].id)
			tasks[kept++] = tasks[i];
		else if (tasks[i].ended != NOT_ENDED)
			tasks[kept - 1] = tasks[i];
	clock->tasks.count = kept;
}

static void take_sample(void *user, const struct perf_event_header *record, uint64_t ring_id)
{
	struct cpu_clock *const clock = user;
	const struct sample *const sample = (const void *)record;

	(void)ring_id;
	clock->has_gaps |= record->type == PERF_RECORD_THROTTLE;
	if (record->type != PERF_RECORD_SAMPLE || clock->tasks.count == 0)
		return;

	const struct known_task key = { .id = sample->task };
	const struct known_task *const task =
		bsearch(&key, clock->tasks.items, clock->tasks.count, sizeof(key), compare_ids);

	/* The rest of an exit is in none of the task's counters. */
	if (task && sample->time < task->ended)
		clock->visit(clock->user, task->thread,
			     (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
				     PERF_RECORD_MISC_USER);
}

bool cpu_clock_drain(struct cpu_clock *clock, cpu_sample_fn *visit, void *user)
{
	uint64_t unsplit[RING_MARGIN / sizeof(uint64_t)];
	size_t kept = 0;

	if (!clock)
		return false;
	clock->visit = visit;
	clock->user = user;
	if (clock->tasks.count)
		sort_tasks(clock);
	for (size_t i = 0; i < clock->group->cpus.count; i++)
		if (ring_drain(&clock->rings[i], unsplit, take_sample, clock) >
		    RING_BYTES - RING_MARGIN)
			clock->has_gaps = true;
	LIST_FOR_EACH(struct known_task, task, &clock->tasks)
		if (task->ended == NOT_ENDED)
			clock->tasks.items[kept++] = *task;
	clock->tasks.count = kept;

	const bool had_gaps = clock->has_gaps;

	clock->has_gaps = false;
	return had_gaps;
}
