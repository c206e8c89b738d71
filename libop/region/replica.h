/* SPDX-License-Identifier: MIT */
/*
 * A meter's groups as they opened, in one block without pointers. From it, a thread of any process
 * can open the same counters on itself, with no context and no event files. A reading is what the
 * kernel gives for each group, end to end; the meter makes results from a sum of their differences.
 */
#ifndef OPEV_REGION_REPLICA_H
#define OPEV_REGION_REPLICA_H

#include "base/bounds.h"

#include <limits.h>
#include <opev-count.h>

struct replica_counter {
	struct perf_event_attr attr;
	int32_t cpu;
	uint32_t count_word; /* its place in a reading */
	uint32_t read_words; /* what its group gives; 0 unless it leads */
	bool has_probe;
	char probe[PATH_MAX], filter[MAX_SPEC_BYTES + 1]; /* the filter is "" if there is none */
	bool is_traced; /* it may see the system call that reads it */
};

struct replica {
	uint32_t count;
	struct replica_counter counters[]; /* each leader before its members */
};

struct replica_size {
	size_t bytes, words; /* of the block, and of a reading */
};

/* -EINVAL unless the meter is open on one thread, with OPEV_METER_REGIONS. */
int replica_measure(const struct opev_meter *meter, struct replica_size *size);
void replica_describe(const struct opev_meter *meter, struct replica *replica);
void replica_load(struct opev_meter *meter, const uint64_t *words, uint64_t elapsed_ns);

/*
 * For the thread. `fds` has one for each counter. They start at once, and a failure, which is a
 * negative errno, leaves none open. None of these allocates or is a cancellation point.
 */
int replica_open(const struct replica *replica, int *fds);
int replica_read(const struct replica *replica, const int *fds, uint64_t *words);
void replica_close(const struct replica *replica, const int *fds);

#endif
