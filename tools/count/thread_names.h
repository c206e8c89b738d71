/* SPDX-License-Identifier: MIT */
/* The names of the threads that have rows. One that has ended keeps the last that was seen. */
#ifndef OPEV_TOOLS_COUNT_THREAD_NAMES_H
#define OPEV_TOOLS_COUNT_THREAD_NAMES_H

#include "tools/count/rows.h"

/* Kernel threads' are the longest. */
enum { THREAD_NAME_SIZE = 64 };

/* Start with { 0 }. It lives in cli_arena. */
struct thread_names {
	struct ids threads;
	char (*names)[THREAD_NAME_SIZE];
};

/* Takes the threads of a meter that has just been opened. */
void thread_names_start(struct thread_names *names, const struct opev_meter *meter);

/* Looks again, since threads name themselves, and gives each row its thread's. */
void thread_names_apply(struct thread_names *names, struct rows *rows);

#endif
