/* SPDX-License-Identifier: MIT */
#include "count/ring.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int ring_map(struct ring *ring, int fd, size_t pages)
{
	const size_t page = (size_t)getpagesize();
	void *const base =
		mmap(NULL, (pages + 1) * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (base == MAP_FAILED)
		return -errno;
	*ring = (struct ring){ .control = base,
			       .data = (unsigned char *)base + page,
			       .size = pages * page };
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->control)
		munmap(ring->control, ring->size + (size_t)getpagesize());
	*ring = (struct ring){ 0 };
}

/* Records are multiples of 8 bytes, so a header is never split. */
static const struct perf_event_header *record_at(const struct ring *ring, uint64_t position,
						 void *unsplit)
{
	const size_t offset = (size_t)(position & (ring->size - 1));
	const size_t before_end = ring->size - offset;
	const struct perf_event_header *const record = (const void *)(ring->data + offset);

	if (record->size <= before_end)
		return record;
	memcpy(unsplit, record, before_end);
	memcpy((unsigned char *)unsplit + before_end, ring->data, record->size - before_end);
	return unsplit;
}

size_t ring_drain(const struct ring *ring, void *unsplit, opev_record_fn *visit, void *user)
{
	if (!ring->control)
		return 0;

	const uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
	const uint64_t tail = ring->control->data_tail;

	for (uint64_t position = tail; position < head;) {
		const struct perf_event_header *const record = record_at(ring, position, unsplit);

		position += record->size;
		visit(user, record, ring->id);
	}
	__atomic_store_n(&ring->control->data_tail, head, __ATOMIC_RELEASE);
	return (size_t)(head - tail);
}
