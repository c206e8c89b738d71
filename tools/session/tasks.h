/* SPDX-License-Identifier: MIT */
/* Processes and threads that are already running. */
#ifndef OPEV_TOOLS_SESSION_TASKS_H
#define OPEV_TOOLS_SESSION_TASKS_H

#include "tools/session/ids.h"

/* How often a caller that waits for tasks to end should look, in nanoseconds. */
enum { TASKS_POLL_NS = 50 * 1000 * 1000 };

/* False, once the reason is printed, if one of `ids` has ended or never was. */
bool tasks_check_alive(const struct ids *ids, bool whole_processes);
bool tasks_any_alive(const struct ids *ids, bool whole_processes);

/* Adds the present threads of each process. */
void tasks_list_threads(const struct ids *processes, struct ids *threads);

/* Opens counters on the threads, closing any from an earlier call. False gives up. */
typedef bool tasks_attach_fn(void *user, const struct ids *threads);

/*
 * Calls `attach` with every thread of the processes. Nothing tells whether a thread that starts
 * meanwhile has inherited the counters, so then it starts over; after some tries it warns.
 * A thread may end at any time: `attach` must pass over ESRCH.
 */
bool tasks_attach(const struct ids *processes, tasks_attach_fn *attach, void *user);

#endif
