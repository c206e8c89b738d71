/* SPDX-License-Identifier: MIT */
/*
 * It takes a counter for each CPU. Counts and times are the same for a task that was lost as for
 * one that ended, so only records tell them apart. An inherited counter can be mapped only if it is
 * bound to a CPU. Nor can it borrow another's ring: nothing locks that, and Linux 7.3 refuses.
 */
#include "count/exec_guard.h"

#include "count/groups.h"
#include "count/own.h"
#include "count/ring.h"
#include "support/attr.h"
#include "support/clock.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOST_AT_EXEC                                                                               \
	"the kernel takes counters off a program that is set-user-ID, set-group-ID, has file "     \
	"capabilities or is unreadable; measure it with its own privileges, or measure whole CPUs"

enum { RING_BYTES = 32 * 1024, PENDING_EXECS = 64 };

struct exec_log {
	/* Execs whose programs are not yet mapped. One that is pushed out is passed over. */
	struct pending_exec {
		uint32_t thread;
		char name[TASK_NAME_SIZE];
	} pending[PENDING_EXECS];
	uint64_t clock_offset_ns, doubtful_until;
	size_t count;
	struct exec_counter {
		int fd;
		uint64_t identity; /* the program may have closed it, and used its number again */
		struct ring ring;
	} counters[];
};

/* How the records of an exec, a mapping and an exit start. */
struct record_start {
	struct perf_event_header header;
	uint32_t process, thread; /* in an exit, the second is the parent */
	union {
		char name[TASK_NAME_SIZE];
		uint32_t ended_thread;
		struct {
			uint64_t start, length, offset;
			char name[8];
		} mapping;
	};
};

static int add_counter(struct exec_guard *guard, int cpu)
{
	struct open_request request = { .attr = { .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_PAGE_FAULTS,
						  .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
								 PERF_FORMAT_TOTAL_TIME_RUNNING,
						  .sample_type = PERF_SAMPLE_TIME,
						  .disabled = 1,
						  .inherit = 1,
						  .enable_on_exec = 1,
						  .exclude_kernel = 1,
						  .mmap = cpu >= 0,
						  .comm = cpu >= 0,
						  .sample_id_all = 1,
						  .use_clockid = 1,
						  .clockid = CLOCK_MONOTONIC },
					.pid = guard->child,
					.cpu = cpu,
					.leader = -1 };
	struct exec_counter *const counter = &guard->log->counters[guard->log->count];

	counter->fd = request_open(&request);
	if (counter->fd < 0)
		return counter->fd;
	counter->identity = fd_identity(counter->fd);
	guard->log->count++;
	return cpu < 0 ? 0 : ring_map(&counter->ring, counter->fd, RING_BYTES);
}

void exec_guard_open(struct exec_guard *guard, pid_t child, const struct ids *cpus)
{
	const size_t count = cpus ? cpus->count : 1;
	int result = 0;

	guard->child = child;
	guard->log = calloc(1, sizeof(*guard->log) + count * sizeof(struct exec_counter));
	if (!guard->log)
		return;
	guard->log->clock_offset_ns = clock_offset_ns();
	for (size_t i = 0; result == 0 && i < count; i++)
		result = add_counter(guard, cpus ? cpus->items[i] : -1);
	if (result < 0)
		exec_guard_close(guard);
	if (result < 0 && cpus)
		exec_guard_open(guard, child, NULL);
}

void exec_guard_look_at(struct exec_guard *guard, pid_t task)
{
	char path[sizeof("/proc/-2147483648/exe")];
	unsigned char start[EI_NIDENT] = { 0 };

	snprintf(path, sizeof(path), "/proc/%d/exe", task);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	guard->saw_compat |= read(fd, start, sizeof(start)) > 0 && start[EI_CLASS] == ELFCLASS32 &&
			     sizeof(long) > sizeof(uint32_t);
	close(fd);
}

static bool is_still_open(const struct exec_counter *counter)
{
	return fd_identity(counter->fd) == counter->identity;
}

void exec_guard_close(struct exec_guard *guard)
{
	for (size_t i = 0; guard->log && i < guard->log->count; i++) {
		ring_unmap(&guard->log->counters[i].ring);
		if (is_still_open(&guard->log->counters[i]))
			close(guard->log->counters[i].fd);
	}
	free(guard->log);
	*guard = (struct exec_guard){ 0 };
}

static void take_record(struct exec_guard *guard, const struct record_start *record)
{
	const uint32_t type = record->header.type;
	const uint32_t thread = type == PERF_RECORD_EXIT ? record->ended_thread : record->thread;
	struct pending_exec *const exec = &guard->log->pending[thread % PENDING_EXECS];

	guard->saw_compat |= type == PERF_RECORD_MMAP &&
			     mapping_is_compat(record->mapping.start, record->mapping.name);
	if (type == PERF_RECORD_COMM && (record->header.misc & PERF_RECORD_MISC_COMM_EXEC)) {
		exec->thread = thread;
		memcpy(exec->name, record->name, sizeof(exec->name) - 1);
	} else if (type == PERF_RECORD_MMAP && exec->thread == thread) {
		exec->thread = 0;
	} else if (type == PERF_RECORD_EXIT && exec->thread == thread) {
		exec->thread = 0;
		memcpy(guard->lost_program, exec->name, sizeof(exec->name));
		guard->child_is_lost |= thread == (uint32_t)guard->child;
	}
}

/* The ring with the earliest record before `*time`, which becomes that record's; or NULL. */
static const struct ring *find_earliest(struct exec_log *log, uint64_t *time)
{
	const struct ring *earliest = NULL;

	for (size_t i = 0; i < log->count; i++) {
		const struct ring *const ring = &log->counters[i].ring;
		const size_t held = ring_held(ring);
		struct perf_event_header header;
		uint64_t written;

		if (held == 0)
			continue;
		/* A mapping that was turned away would make an ordinary exec look cut short. */
		if (held + MAPPING_RECORD_BYTES > ring->size) {
			log->doubtful_until = monotonic_ns() - log->clock_offset_ns;
			memset(log->pending, 0, sizeof(log->pending));
		}
		ring_peek(ring, 0, &header, sizeof(header));
		ring_peek(ring, header.size - sizeof(written), &written, sizeof(written));
		if (written < *time) {
			*time = written;
			earliest = ring;
		}
	}
	return earliest;
}

void exec_guard_follow(struct exec_guard *guard)
{
	if (!guard->log)
		return;

	/* Of a later record, those that came before it may not all be there. */
	const uint64_t now = monotonic_ns() - guard->log->clock_offset_ns;
	const struct ring *ring;

	for (uint64_t time = now; (ring = find_earliest(guard->log, &time)); time = now) {
		struct record_start record;

		ring_peek(ring, 0, &record, sizeof(record));
		ring_consume(ring, record.header.size);
		if (time > guard->log->doubtful_until)
			take_record(guard, &record);
	}
}

static struct opev_reading read_totals(const struct exec_log *log)
{
	struct opev_reading totals = { 0 }, reading;

	for (size_t i = 0; log && i < log->count; i++) {
		if (!is_still_open(&log->counters[i]) ||
		    read(log->counters[i].fd, &reading, sizeof(reading)) <= 0)
			continue;
		totals.count += reading.count;
		totals.running += reading.running;
	}
	return totals;
}

const char *exec_guard_lost_child(const struct exec_guard *guard)
{
	/* No program reaches its first instruction without a page fault in user mode. */
	if (guard->log && !guard->log->counters->ring.control)
		return read_totals(guard->log).count ? NULL : LOST_AT_EXEC;
	return guard->child_is_lost ? LOST_AT_EXEC : NULL;
}

/* A loss whose records were missed still shows if it is large. */
static bool explains(uint64_t counted_ns, uint64_t user_ns, uint64_t system_ns)
{
	/* A task that no tick has hit is charged user time for all it did, its exit included. */
	const uint64_t most = counted_ns + counted_ns / 2 + 20 * NS_PER_MS;

	/* An exit may free much memory after the counters have come off. */
	return user_ns <= most && user_ns + system_ns <= 2 * most;
}

const struct opev_doubt *opev_counter_compat_doubt(const struct opev_counter *counter)
{
	static const struct opev_doubt doubt = {
		.kind = "32-bit",
		.text = "a 32-bit program ran, and the syscalls: tracepoints do not see its calls",
		.hint = "count raw_syscalls:sys_enter, with a filter on that program's own numbers",
		.is_partial = true,
	};

	return native_is_system_call(&counter->native) ||
			       (counter->during &&
				native_is_system_call(&counter->during->begin->native))
		       ? &doubt
		       : NULL;
}

void exec_guard_doubt(const struct exec_guard *guard, struct open_groups *groups, uint64_t user_ns,
		      uint64_t system_ns)
{
	const uint64_t counted_ns = user_ns + system_ns ? read_totals(guard->log).running : 0;
	char text[160];

	for (struct open_term *term = groups->terms; guard->saw_compat && term; term = term->next)
		if (term->on_tasks)
			doubts_add(&groups->arena, &term->doubts,
				   opev_counter_compat_doubt(term->counters->planned));
	if (*guard->lost_program)
		snprintf(text, sizeof(text),
			 "part of the command was not measured: %s, and whatever that started",
			 guard->lost_program);
	else if (guard->log && !explains(counted_ns, user_ns, system_ns))
		snprintf(text, sizeof(text),
			 "part of the command was not measured: it used %.3f s of CPU time, and "
			 "its counters were on for %.3f s",
			 (double)(user_ns + system_ns) / NS_PER_SECOND,
			 (double)counted_ns / NS_PER_SECOND);
	else
		return;
	for (struct open_term *term = groups->terms; term; term = term->next)
		if (term->on_tasks)
			doubts_add_kinds(&groups->arena, &term->doubts,
					 PARTIAL("part-of-command", text, LOST_AT_EXEC));
}
