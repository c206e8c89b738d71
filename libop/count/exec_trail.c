/* SPDX-License-Identifier: MIT */
#include "count/exec_trail.h"

#include "count/group.h"
#include "count/ring.h"
#include "support/array.h"
#include "support/clock.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	/*
	 * Each new task inherits a counter for each CPU. With more, that would show in its
	 * counts.
	 */
	MOST_CPUS = 16,
	RING_BYTES = 32 * 1024,
	LARGEST_BYTES = PATH_MAX + 256,
	NAME_SIZE = 16,
};

struct step {
	uint64_t time;
	uint32_t type, thread;
	char name[NAME_SIZE]; /* of an exec */
};

struct steps {
	struct step *items; /* on the heap */
	size_t count;
};

struct exec_trail {
	struct ring rings[MOST_CPUS];
	uint64_t unsplit[LARGEST_BYTES / sizeof(uint64_t)];
	struct steps unsorted; /* too recent for all that came before them to be known */
	struct steps execs;    /* whose programs are not yet mapped */
	uint64_t doubtful_until;
	char lost_program[NAME_SIZE];
	bool lost_child;
};

void exec_trail_open(struct opev_meter *meter)
{
	static const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						     .config = PERF_COUNT_SW_DUMMY,
						     .exclude_kernel = 1,
						     .mmap = 1,
						     .comm = 1,
						     .task = 1,
						     .sample_id_all = 1,
						     .sample_type = PERF_SAMPLE_TIME,
						     .use_clockid = 1,
						     .clockid = CLOCK_MONOTONIC };
	const size_t page = (size_t)getpagesize();

	/* A profile's own rings need all the memory that may be locked. */
	if (meter->online.count > MOST_CPUS || meter_has(meter, OPEV_METER_SAMPLES))
		return;
	meter->trail = NEW(meter, struct exec_trail, 1);

	struct group *const group = group_of_attr(meter, &meter->helpers, attr, &meter->online);
	struct open_counter *const counter = group->members.items[0];

	counter->attr.enable_on_exec = 1;

	bool is_whole = group_open(meter, group).result == 0;

	for (size_t i = 0; is_whole && i < meter->online.count; i++)
		is_whole = ring_map(&meter->trail->rings[i], counter->fds[i],
				    (RING_BYTES + page - 1) / page) == 0;
	if (!is_whole) {
		exec_trail_close(meter);
		group_close(group);
	}
}

void exec_trail_close(struct opev_meter *meter)
{
	struct exec_trail *const trail = meter->trail;

	if (!trail)
		return;
	for (size_t i = 0; i < MOST_CPUS; i++)
		ring_unmap(&trail->rings[i]);
	free(trail->unsorted.items);
	free(trail->execs.items);
	meter->trail = NULL;
}

static void append(struct exec_trail *trail, struct steps *steps, const struct step *step)
{
	struct step *const items = array_with_room(steps->items, steps->count, sizeof(*step));

	if (items) {
		steps->items = items;
		steps->items[steps->count++] = *step;
	} else {
		trail->doubtful_until = UINT64_MAX;
	}
}

static void take_record(void *user, const struct perf_event_header *record, uint64_t id)
{
	struct exec_trail *const trail = user;
	const uint32_t *const ids = (const uint32_t *)(record + 1);
	const bool is_exec =
		record->type == PERF_RECORD_COMM && (record->misc & PERF_RECORD_MISC_COMM_EXEC);
	struct step step = { .type = record->type };

	(void)id;
	if (!is_exec && record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_EXIT)
		return;
	/* An exit has the parent's process id before the thread's. */
	step.thread = ids[record->type == PERF_RECORD_EXIT ? 2 : 1];
	memcpy(&step.time, (const char *)record + record->size - sizeof(step.time),
	       sizeof(step.time));
	if (is_exec)
		snprintf(step.name, sizeof(step.name), "%s", (const char *)(ids + 2));
	append(trail, &trail->unsorted, &step);
}

static int by_time(const void *left, const void *right)
{
	const struct step *const a = left, *const b = right;

	return (a->time > b->time) - (a->time < b->time);
}

static void take_step(const struct opev_meter *meter, const struct step *step)
{
	struct exec_trail *const trail = meter->trail;
	struct steps *const execs = &trail->execs;

	for (size_t i = 0; i < execs->count; i++) {
		if (execs->items[i].thread != step->thread)
			continue;
		if (step->type == PERF_RECORD_EXIT) {
			memcpy(trail->lost_program, execs->items[i].name, NAME_SIZE);
			trail->lost_child |= (int)step->thread == meter->threads.items[0];
		}
		execs->items[i] = execs->items[--execs->count];
	}
	if (step->type == PERF_RECORD_COMM && step->time > trail->doubtful_until)
		append(trail, execs, step);
}

void exec_trail_follow(const struct opev_meter *meter)
{
	struct exec_trail *const trail = meter->trail;
	const uint64_t now = monotonic_ns();
	size_t taken = 0;

	for (size_t i = 0; trail && i < meter->online.count; i++) {
		const struct ring *const ring = &trail->rings[i];
		const uint64_t tail = ring->control->data_tail;

		ring_drain(ring, trail->unsplit, take_record, trail);
		/* A mapping that was turned away would make an ordinary exec look cut short. */
		if (__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) - tail +
			    LARGEST_BYTES >
		    ring->size) {
			trail->doubtful_until = MAX(trail->doubtful_until, monotonic_ns());
			trail->execs.count = 0;
		}
	}
	if (!trail || trail->unsorted.count == 0)
		return;

	struct steps *const steps = &trail->unsorted;

	qsort(steps->items, steps->count, sizeof(*steps->items), by_time);
	while (taken < steps->count && steps->items[taken].time < now)
		take_step(meter, &steps->items[taken++]);
	steps->count -= taken;
	memmove(steps->items, steps->items + taken, steps->count * sizeof(*steps->items));
}

const char *exec_trail_lost_program(const struct opev_meter *meter)
{
	return meter->trail && *meter->trail->lost_program ? meter->trail->lost_program : NULL;
}

bool exec_trail_lost_child(const struct opev_meter *meter)
{
	return meter->trail && meter->trail->lost_child;
}
