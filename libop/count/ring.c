/* SPDX-License-Identifier: MIT */
#include "count/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

int ring_map(struct ring *ring, int fd, size_t bytes)
{
	const size_t page = (size_t)getpagesize();
	size_t size = page;

	while (size < bytes && size < SIZE_MAX / 4)
		size *= 2;

	void *const base = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return -errno;
	*ring = (struct ring){ .control = base,
			       .data = (unsigned char *)base + page,
			       .size = size };
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, ring->size + (size_t)getpagesize());
	*ring = (struct ring){ 0 };
}

size_t ring_held(const struct ring *ring)
{
	if (!ring->control)
		return 0;
	return (size_t)(__atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE) -
			ring->control->data_tail);
}

void ring_peek(const struct ring *ring, size_t offset, void *copy, size_t size)
{
	const size_t start = (size_t)(ring->control->data_tail + offset) & (ring->size - 1);
	const size_t before_end = MIN(size, ring->size - start);

	memcpy(copy, ring->data + start, before_end);
	memcpy((unsigned char *)copy + before_end, ring->data, size - before_end);
}

void ring_consume(const struct ring *ring, size_t size)
{
	__atomic_store_n(&ring->control->data_tail, ring->control->data_tail + size,
			 __ATOMIC_RELEASE);
}

size_t ring_drain(const struct ring *ring, void *unsplit, opev_record_fn *visit, void *user)
{
	const size_t held = ring_held(ring);

	if (held == 0)
		return 0;

	const size_t tail = (size_t)ring->control->data_tail;

	for (size_t offset = 0; offset < held;) {
		const size_t start = (tail + offset) & (ring->size - 1);
		/* Records are multiples of 8 bytes, so a header is never split. */
		const struct perf_event_header *record = (const void *)(ring->data + start);

		if (start + record->size > ring->size) {
			ring_peek(ring, offset, unsplit, record->size);
			record = unsplit;
		}
		offset += record->size;
		visit(user, record, ring->id);
	}
	ring_consume(ring, held);
	return held;
}
