/* SPDX-License-Identifier: MIT */
/*
 * Streams for the time in which signals wait their turn. A plain write to a full pipe or a stopped
 * terminal would leave opev, and so its workload, deaf for as long as the reader pleases.
 */
#ifndef OPEV_TOOLS_COMMON_OUTLET_H
#define OPEV_TOOLS_COMMON_OUTLET_H

#include <stdbool.h>
#include <stdio.h>

struct outlet {
	int fd;
	bool (*must_stop)(void); /* whether opev has been asked to finish */
	bool gave_up;		 /* from then on, what is written is dropped */
};

/*
 * A stream that waits for its reader as any other does, but only for a second once opev must stop.
 * `outlet` outlives it, and closing it leaves the descriptor open.
 */
FILE *outlet_open(struct outlet *outlet);

#endif
