/* SPDX-License-Identifier: MIT */
#include "tools/session/exec_watch.h"

#include "tools/cli.h"
#include "tools/session/counter.h"
#include "tools/session/ring.h"
#include "tools/workload/signals.h"

#include <poll.h>
#include <sched.h>
#include <unistd.h>

enum { FAULTS, PRESENCE };

/* One counter that is not inherited would make every switch between the threads much dearer. */
static int open_inherited(uint64_t config, pid_t pid, int cpu)
{
	return counter_open(&(struct counter_request){
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = config,
			  .exclude_kernel = 1,
			  .inherit = 1,
			  .disabled = 1,
			  .enable_on_exec = 1 },
		.pid = pid,
		.cpu = cpu,
		.leader = -1,
	});
}

void exec_watch_open(int fds[EXEC_WATCH_FDS], pid_t pid)
{
	/* No program reaches its first instruction without a page fault in user mode. */
	fds[FAULTS] = open_inherited(PERF_COUNT_SW_PAGE_FAULTS, pid, -1);
	/* An inherited counter can have a ring only if it is bound to a CPU. Any will do. */
	fds[PRESENCE] = open_inherited(PERF_COUNT_SW_DUMMY, pid, sched_getcpu());
}

static bool saw_nothing(int fd)
{
	uint64_t faults;

	return read(fd, &faults, sizeof(faults)) > 0 && faults == 0;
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

bool exec_watch_lost(const int fds[EXEC_WATCH_FDS])
{
	/* The task may not have run yet, or may run and end between the first two looks. */
	return saw_nothing(fds[FAULTS]) && has_left_its_task(fds[PRESENCE]) &&
	       saw_nothing(fds[FAULTS]);
}

void exec_watch_compare(uint64_t user_ns, uint64_t system_ns, uint64_t enabled_ns)
{
	/* A task that no tick has hit is charged user time for all it did, its exit included. */
	const uint64_t explained = enabled_ns + enabled_ns / 2 + 20 * NS_PER_MS;
	const uint64_t cpu_ns = user_ns + system_ns;

	/* An exit may free much memory after the counters have come off. */
	if (user_ns <= explained && cpu_ns <= 2 * explained)
		return;
	cli_warning("part of the command was not measured: it used %.3f s of CPU time, and its "
		    "counters were on for %.3f s",
		    (double)cpu_ns / NS_PER_SECOND, (double)enabled_ns / NS_PER_SECOND);
	cli_hint("%s", EXEC_WATCH_REASON);
}
