/* SPDX-License-Identifier: MIT */
/* The side of the channel that is outside the marked programs. */
#ifndef OPEV_REGION_COLLECTOR_H
#define OPEV_REGION_COLLECTOR_H

#include "count/meter.h"
#include "region/channel.h"
#include "support/table.h"

#include <opev-collector.h>

/* The calls of a region that one thread, or all, ended between two reads. */
struct calls {
	struct opev_region view;
	uint64_t *total;
	uint64_t wall_ns;
	int error;
	bool has_had_calls; /* in any interval */
	bool has_lost_call; /* that was open at its thread's end */
};

struct region {
	struct calls all;
	uint64_t longest_ns; /* of one thread */
	struct opev_value *least, *greatest;
	LIST_OF(struct calls) threads; /* with OPEV_METER_SEPARATE */

	/* The rest lasts from read to read. */
	struct name *shared;
	uint32_t order;
	uint64_t left_open, unmatched_ends; /* by threads that have ended */
	uint64_t wall_seen, wall_unspent;   /* the latter is of calls that have not ended */
	char name[];
};

struct opev_collector {
	struct opev_meter meter;
	/* The rest lasts from opev_collector_new() to opev_collector_free(). */
	struct channel channel;
	char address[sizeof("-2147483648:-2147483648:18446744073709551615")];
	struct pool regions; /* by name */
	char *records;
	uint32_t record_count, taken_at_sweep;
	struct arena interval; /* for the regions' calls */
	bool is_reported;      /* a read has ended the interval */
	bool is_interim;       /* that read: open calls may yet end */
	uint64_t *total;       /* room for one */
	const struct calls *selected;
};

/* Takes in the accounts of threads that have ended, or of all. Frees the former's blocks. */
int accounts_sweep(struct opev_collector *collector, bool takes_all);

void calls_add(struct calls *sum, const struct calls *more, size_t words);
/* Makes the meter's results those of the calls. */
const struct opev_region *calls_load(struct opev_collector *collector, const struct calls *calls);

/* NULL if they have values. */
const char *calls_why_no_values(const struct opev_collector *collector, const struct calls *calls);
/* Its owner is the collector, whose selected calls it is about. */
amend_fn calls_doubt;

#endif
