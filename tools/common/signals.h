/* SPDX-License-Identifier: MIT */
/* Signals are taken in turn with other work, never in a handler. */
#ifndef OPEV_TOOLS_COMMON_SIGNALS_H
#define OPEV_TOOLS_COMMON_SIGNALS_H

#include "support/clock.h"

#include <stdbool.h>
#include <stdint.h>

#define NO_DEADLINE UINT64_MAX

struct caught_signal {
	int number;	    /* 0 if the deadline came first */
	bool from_terminal; /* then all of opev's process group has had it */
};

/*
 * From now on INT, TERM, QUIT, HUP, USR1, USR2 and CHLD wait for signals_wait(), and a closed
 * pipe or a file at its size limit is a write error. Standard error becomes an outlet. Returns a
 * descriptor that polls readable while a signal waits.
 */
int signals_catch(void);

/* Puts back what opev was started with. */
void signals_restore(void);

/* A deadline of 0 only looks. */
struct caught_signal signals_wait(uint64_t deadline);

/* Whether the signal asks opev to finish. */
bool signals_is_stop(int number);

/* Whether such a signal has come, even if it still waits its turn. */
bool signals_must_stop(void);

/* Whether opev was started with the signal ignored, as a workload then is. */
bool signals_was_ignored(int number);

#endif
