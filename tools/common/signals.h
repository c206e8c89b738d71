/* SPDX-License-Identifier: MIT */
/* Signals are taken in turn with other work, never in a handler. */
#ifndef OPEV_TOOLS_COMMON_SIGNALS_H
#define OPEV_TOOLS_COMMON_SIGNALS_H

#include "support/clock.h"

#include <stdbool.h>
#include <stdio.h>

#define NO_DEADLINE UINT64_MAX

struct caught_signal {
	int number;	    /* 0 if the deadline came first */
	bool from_terminal; /* then all of opev's process group has had it */
};

/*
 * From now on INT, TERM, QUIT, HUP, USR1, USR2 and CHLD wait for signals_wait(), and a closed
 * pipe or a file at its size limit is a write error. Standard error becomes an outlet.
 */
void signals_catch(void);
/* After that: one that polls readable while a signal waits. */
int signals_descriptor(void);

/* Puts back what opev was started with. */
void signals_restore(void);

/* A deadline of 0 only looks. */
struct caught_signal signals_wait(uint64_t deadline);

/* Whether the signal asks opev to finish. */
bool signals_is_stop(int number);

/* Whether opev was started with the signal ignored, as a workload then is. */
bool signals_was_ignored(int number);

/*
 * Fills any of descriptors 0 to 2 that is closed, so that no message goes into whatever opev opens
 * next. Writing to it still fails, and a workload still finds it closed.
 */
void standard_fds_reserve(void);

struct outlet {
	int fd;
	bool gave_up; /* from then on, what is written is dropped */
};

/*
 * A plain write to a full pipe or a stopped terminal would leave opev, and so its workload, deaf
 * for as long as the reader pleases. This stream waits only for a second once opev must stop.
 * `outlet` outlives it, and closing it leaves the descriptor open.
 */
FILE *outlet_open(struct outlet *outlet);

#endif
