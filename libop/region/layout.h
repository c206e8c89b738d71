/* SPDX-License-Identifier: MIT */
/*
 * Groups as they opened, in one block without pointers. From it, a thread of any process
 * can open the same counters on itself, with no context and no event files. A reading is what the
 * kernel gives for each group, end to end; the collector makes results from a sum of their
 * differences.
 */
#ifndef OPEV_REGION_LAYOUT_H
#define OPEV_REGION_LAYOUT_H

#include "base/bounds.h"
#include "count/groups.h"
#include "count/own.h"

#include <limits.h>

struct layout_counter {
	struct perf_event_attr attr;
	int32_t cpu;
	uint32_t count_word; /* its place in a reading */
	uint32_t read_words; /* what its group gives; 0 unless it leads */
	bool is_core, has_probe;
	char probe[PATH_MAX], filter[MAX_SPEC_BYTES + 1]; /* the filter is "" if there is none */
	bool is_traced; /* it may see the system call that reads it */
};

struct layout {
	uint32_t count;
	struct layout_counter counters[]; /* each leader before its members */
};

struct layout_size {
	size_t bytes, words; /* of the block, and of a reading */
};

/* Fills the layout in, unless it is NULL. */
struct layout_size layout_describe(const struct open_groups *groups, struct layout *layout);
/* Puts a reading into the counters' histories. */
void layout_load(const struct open_groups *groups, const uint64_t *words);

/* One thread's copy of them. All zeros is closed. */
struct own_counters {
	uint64_t read_at, trusted_ns; /* see layout_read() */
	struct own_counter {
		int fd;
		uint64_t identity;	     /* 0 if it is not open */
		struct counter_pages *pages; /* a leader's; may be NULL */
		bool was_read;		     /* through its descriptor, in the last reading */
	} items[];
};

/*
 * For the thread. They start at once, and a failure, which is a negative errno, leaves none open.
 * A read gives -EBADF if the program has closed them. None of these is a cancellation point.
 */
int layout_open(const struct layout *layout, struct own_counters *own);
int layout_read(const struct layout *layout, struct own_counters *own, uint64_t now,
		uint64_t *words);
void layout_close(const struct layout *layout, struct own_counters *own);

#endif
