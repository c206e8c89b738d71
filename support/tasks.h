/* SPDX-License-Identifier: MIT */
/* Processes and threads that are already running, by /proc. */
#ifndef OPEV_SUPPORT_TASKS_H
#define OPEV_SUPPORT_TASKS_H

#include "support/ids.h"

/* Adds the present threads of a process. */
void tasks_list_threads(struct arena *arena, int process, struct ids *threads);

/* Whether a thread, or any thread of a process, has yet to end. */
bool tasks_is_alive(int id, bool whole_process);

#endif
