/* SPDX-License-Identifier: MIT */
/* Processes and threads that are already running, by /proc. */
#ifndef OPEV_SUPPORT_TASKS_H
#define OPEV_SUPPORT_TASKS_H

#include "support/ids.h"

/* Whether the numbers in /proc are those that system calls take. The calls below need that. */
bool tasks_proc_is_own(void);

#define TASKS_FOREIGN_PROC "/proc is missing, or is that of another PID namespace"
#define TASKS_FOREIGN_PROC_HINT                                                                    \
	"mount this namespace's, as 'unshare --mount-proc' and 'nsenter -m' do"

void tasks_list_processes(struct arena *arena, struct ids *processes);
/* Adds every running process that descends from one of them, apart from the caller and its own. */
void tasks_add_descendants(struct arena *arena, struct ids *processes);

/* Adds the present threads of a process. */
void tasks_list_threads(struct arena *arena, int process, struct ids *threads);

/* The letter of its state, such as R for running or ready; X if it is gone. */
char tasks_state(int thread);

/* Whether a thread, or any thread of a process, has yet to end. */
bool tasks_is_alive(int id, bool whole_process);

#endif
