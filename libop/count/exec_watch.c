/* SPDX-License-Identifier: MIT */
#include "count/exec_watch.h"

#include "count/exec_trail.h"
#include "count/group.h"
#include "count/ring.h"
#include "support/clock.h"

#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#define LOST_AT_EXEC                                                                               \
	"the kernel takes counters off a program that is set-user-ID, set-group-ID, has file "     \
	"capabilities or is unreadable; measure it with its own privileges, or measure whole CPUs"

/* One counter that is not inherited would make every switch between the threads much dearer. */
static const struct open_counter *open_inherited(struct opev_meter *meter, uint64_t config, int cpu)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .config = config,
					      .exclude_kernel = 1 };
	struct ids cpus = { 0 };

	ids_add(&meter->arena, &cpus, cpu);

	struct group *const group = group_of_attr(meter, &meter->helpers, attr, &cpus);

	group->members.items[0]->attr.enable_on_exec = 1;
	group_open(meter, group);
	return group->members.items[0];
}

void exec_watch_open(struct opev_meter *meter)
{
	/* No program reaches its first instruction without a page fault in user mode. */
	meter->first_faults = open_inherited(meter, PERF_COUNT_SW_PAGE_FAULTS, -1);
	/* An inherited counter can have a ring only if it is bound to a CPU. Any will do. */
	meter->presence = open_inherited(meter, PERF_COUNT_SW_DUMMY, sched_getcpu());
}

static bool saw_nothing(int fd)
{
	struct opev_reading faults;

	return read(fd, &faults, sizeof(faults)) > 0 && faults.count == 0;
}

/* A counter without a ring always polls as hung up. */
static bool has_left_its_task(int fd)
{
	struct pollfd watch = { .fd = fd };
	struct ring ring = { 0 };

	ring_map(&ring, fd, 0);
	poll(&watch, 1, 0);
	ring_unmap(&ring);
	return watch.revents & POLLHUP;
}

const char *opev_meter_lost_child(const struct opev_meter *meter)
{
	if (!meter->presence)
		return NULL;
	if (exec_trail_lost_child(meter))
		return LOST_AT_EXEC;

	const int faults = meter->first_faults->fds[0];

	/* The task may not have run yet, or may run and end between the first two looks. */
	return saw_nothing(faults) && has_left_its_task(meter->presence->fds[0]) &&
			       saw_nothing(faults)
		       ? LOST_AT_EXEC
		       : NULL;
}

/* For how long the child and its tasks were counted, as last read; 0 if unknown. */
static uint64_t counted_time(const struct opev_meter *meter)
{
	if (meter->tracker)
		return meter->sampled_ns;
	for (const struct group *group = meter->groups; group; group = group->next) {
		const struct tally *const now = &group->members.items[0]->history[0].now;

		if (group_is_on_tasks(group) && !now->fault)
			return MAX(now->due, now->reading.enabled);
	}
	return 0;
}

void opev_meter_check_child(const struct opev_meter *meter, uint64_t user_ns, uint64_t system_ns)
{
	const uint64_t enabled_ns =
		meter->presence && !meter_has(meter, OPEV_METER_LATE) ? counted_time(meter) : 0;
	/* A task that no tick has hit is charged user time for all it did, its exit included. */
	const uint64_t explained = enabled_ns + enabled_ns / 2 + 20 * NS_PER_MS;
	const uint64_t cpu_ns = user_ns + system_ns;
	char message[160];

	if (exec_trail_lost_program(meter)) {
		snprintf(message, sizeof(message),
			 "part of the command was not measured: %s, and whatever that started",
			 exec_trail_lost_program(meter));
		meter_warn(meter, message, LOST_AT_EXEC);
		return;
	}
	/* An exit may free much memory after the counters have come off. */
	if (enabled_ns == 0 || (user_ns <= explained && cpu_ns <= 2 * explained))
		return;
	snprintf(message, sizeof(message),
		 "part of the command was not measured: it used %.3f s of CPU time, and its "
		 "counters were on for %.3f s",
		 (double)cpu_ns / NS_PER_SECOND, (double)enabled_ns / NS_PER_SECOND);
	meter_warn(meter, message, LOST_AT_EXEC);
}
