/* SPDX-License-Identifier: MIT */
/* The ring buffer through which the kernel sends a counter's records. */
#ifndef OPEV_COUNT_RING_H
#define OPEV_COUNT_RING_H

#include <limits.h>
#include <opev-sample.h>

/* A record's size has 16 bits. Of those that are not samples, a mapping's can be the largest. */
enum { LARGEST_RECORD_BYTES = 1 << 16, MAPPING_RECORD_BYTES = PATH_MAX + 256 };

/* { 0 } is a ring that is not mapped, and holds nothing. */
struct ring {
	struct perf_event_mmap_page *control;
	unsigned char *data;
	size_t size; /* of the data, in bytes */
	uint64_t id; /* of the counter that it was mapped from */
};

/*
 * Maps at least `bytes` of data. Returns 0 or a negative errno; -EPERM is the limit on locked
 * memory (kernel.perf_event_mlock_kb for each CPU, and then ulimit -l).
 */
int ring_map(struct ring *ring, int fd, size_t bytes);
void ring_unmap(struct ring *ring);

/* The size of the records that it holds; a copy of part of them; and giving their room back. */
size_t ring_held(const struct ring *ring);
void ring_peek(const struct ring *ring, size_t offset, void *copy, size_t size);
void ring_consume(const struct ring *ring, size_t size);

/*
 * Visits the records that are there now and gives their room back. Returns their size. `unsplit` is
 * room for one that wraps round the end.
 */
size_t ring_drain(const struct ring *ring, void *unsplit, opev_record_fn *visit, void *user);

#endif
