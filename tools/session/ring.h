/* SPDX-License-Identifier: MIT */
/* The ring buffer through which the kernel sends a counter's records. */
#ifndef OPEV_TOOLS_SESSION_RING_H
#define OPEV_TOOLS_SESSION_RING_H

#include <linux/perf_event.h>
#include <stddef.h>

/* { 0 } is a ring that is not mapped. */
struct ring {
	struct perf_event_mmap_page *control;
	unsigned char *data;
	size_t size;   /* of the data, in bytes */
	void *unsplit; /* room for a record that wraps round the end */
};

/*
 * Maps `pages` pages of data, a power of two. Returns 0 or a negative errno; -EPERM is the limit
 * on locked memory (kernel.perf_event_mlock_kb for each CPU, and then ulimit -l).
 */
int ring_map(struct ring *ring, int fd, size_t pages);
void ring_unmap(struct ring *ring);

/* The record is in one piece, aligned to 8 bytes, and lent for the length of the call. */
typedef void ring_record_fn(void *user, const struct perf_event_header *record);

/* Visits the records that are there now and gives their room back. Returns their size. */
size_t ring_drain(struct ring *ring, ring_record_fn *visit, void *user);

#endif
