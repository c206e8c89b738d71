/* SPDX-License-Identifier: MIT */
/*
 * The kernel takes every counter off a task that execs a program with other privileges, or one
 * that it may not read. The counters then read as if the program had done nothing. The guard
 * notices: such a task's exit is reported at once, before the new program is mapped.
 */
#ifndef OPEV_COUNT_EXEC_GUARD_H
#define OPEV_COUNT_EXEC_GUARD_H

#include "count/groups.h"

#include <sys/types.h>

enum { TASK_NAME_SIZE = 16 };

/* { 0 } is a guard that is closed. Every call takes one, and finds nothing. */
struct exec_guard {
	pid_t child;
	struct exec_log *log;
	char lost_program[TASK_NAME_SIZE]; /* the last that any task lost its counters to, or "" */
	bool child_is_lost;
	bool saw_compat; /* a 32-bit program */
};

/*
 * Watches a child that has yet to exec, and all its tasks, with a ring on each of `cpus`. If that
 * is NULL or they cannot be had, it tells only a loss at the first exec, or of much CPU time.
 */
void exec_guard_open(struct exec_guard *guard, pid_t child, const struct ids *cpus);
void exec_guard_close(struct exec_guard *guard);
/* For a task that runs already. The guard may be closed. */
void exec_guard_look_at(struct exec_guard *guard, pid_t task);

/* Takes in the kernel's records. If too many come between two calls, those are passed over. */
void exec_guard_follow(struct exec_guard *guard);

/* The reason if the child itself lost its counters, or NULL. */
const char *exec_guard_lost_child(const struct exec_guard *guard);

/*
 * Gives the terms on tasks the doubts that it has found. Once the child has ended, the times are
 * those that wait4() gives; until then, 0.
 */
void exec_guard_doubt(const struct exec_guard *guard, struct open_groups *groups, uint64_t user_ns,
		      uint64_t system_ns);

#endif
