/* SPDX-License-Identifier: MIT */
/*
 * On a task, a counter's own times do not always say what it missed. One for a single kind of core
 * is "enabled" on the other kinds too. A pinned one that loses its place stops both clocks, and
 * once the task has ended it reads like any other. A witness is a software counter beside it,
 * which tells for how long it should have run.
 */
#ifndef OPEV_TOOLS_COUNT_WITNESS_H
#define OPEV_TOOLS_COUNT_WITNESS_H

#include "tools/count/source.h"

struct witness {
	struct witness *next;
	struct ids cpus; /* -1 alone stands for all */
	size_t thread_count;
	int *fds;	 /* for each thread, one for each CPU */
	uint64_t *times; /* for each thread, as last read */
};

/* Finds or adds a witness of the threads' time on `cpus`. NULL comes with a refusal. */
struct witness *witnesses_get(struct witness **list, const struct sources *sources,
			      const struct ids *threads, const struct ids *cpus,
			      struct refusal *refusal);
void witnesses_enable(const struct witness *list);
void witnesses_read(struct witness *list);
void witnesses_free(struct witness *list);

#endif
