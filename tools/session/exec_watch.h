/* SPDX-License-Identifier: MIT */
/*
 * The kernel takes every counter off a task that execs a program with other privileges, or one
 * that it may not read. The counters then read as if the program had done nothing.
 */
#ifndef OPEV_TOOLS_SESSION_EXEC_WATCH_H
#define OPEV_TOOLS_SESSION_EXEC_WATCH_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define EXEC_WATCH_REASON                                                                          \
	"the kernel takes counters off a program that is set-user-ID, set-group-ID, has file "     \
	"capabilities or is unreadable; run opev with the program's privileges, or use -s"

enum { EXEC_WATCH_FDS = 2 };

/* Watches a task that has yet to exec. A descriptor that does not open is left negative. */
void exec_watch_open(int fds[EXEC_WATCH_FDS], pid_t pid);

/* Whether the task lost its counters at that exec. False if the watch did not open. */
bool exec_watch_lost(const int fds[EXEC_WATCH_FDS]);

/*
 * The same can happen at any later exec, unseen. Warns if a workload had far more CPU time than
 * the time for which its counters were enabled.
 */
void exec_watch_compare(uint64_t user_ns, uint64_t system_ns, uint64_t enabled_ns);

#endif
