/* SPDX-License-Identifier: MIT */
#include "sample/stream.h"

#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

/* Room for a few of the largest records: a deep call chain, or a long path. */
enum { LEAST_RING_BYTES = 8 * 1024 };

struct drain {
	struct stream *stream;
	opev_record_fn *visit;
	void *user;
};

int stream_live_fd(const struct stream *stream, size_t ring)
{
	const int *const fds = stream->counter->fds + ring * stream->thread_count;
	size_t *const polled = &stream->rings[ring].polled;

	while (*polled < stream->thread_count && fds[*polled] < 0)
		++*polled;
	return *polled < stream->thread_count ? fds[*polled] : -1;
}

static int connect_site(struct stream *stream, size_t site, size_t bytes, uint64_t *id)
{
	const size_t cpu = site / stream->thread_count;
	const int fd = stream->counter->fds[site], owner = stream_live_fd(stream, cpu);
	struct ring *const ring = &stream->rings[cpu].ring;

	if (ioctl(fd, PERF_EVENT_IOC_ID, id) < 0)
		return -errno;
	if (fd != owner)
		return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner) < 0 ? -errno : 0;

	const int result = ring_map(ring, fd, bytes);

	ring->id = *id;
	stream->view.ring_bytes = ring->size;
	return result;
}

int stream_map(struct open_groups *groups, struct stream *stream, size_t bytes)
{
	const struct open_counter *const counter = stream->counter;
	const size_t cpus = counter->fds ? counter->cpus.count : 0;
	const size_t threads = groups->scope->cpus.count ? 1 : groups->threads.count;
	uint64_t *const ids = NEW(groups, uint64_t, cpus * threads + 1);
	int result = 0;

	bytes = MAX(bytes, LEAST_RING_BYTES + 2 * (size_t)counter->attr.sample_stack_user);
	stream->rings = NEW(groups, struct cpu_ring, cpus + 1);
	if (!ids || !stream->rings)
		return -ENOMEM;
	stream->thread_count = threads;
	stream->ring_count = cpus;
	for (size_t i = 0; i < cpus; i++)
		stream->rings[i].owner = -1;
	stream->view.ids = ids;
	for (size_t site = 0; result == 0 && site < cpus * threads; site++)
		if (counter->fds[site] >= 0)
			result = connect_site(stream, site, bytes, &ids[stream->view.id_count++]);
	if (result == 0 &&
	    !(stream->unsplit =
		      NEW(groups, char, MIN(stream->view.ring_bytes, LARGEST_RECORD_BYTES))))
		result = -ENOMEM;
	if (result < 0)
		stream_unmap(stream);
	return result;
}

void stream_unmap(struct stream *stream)
{
	for (size_t i = 0; i < stream->ring_count; i++) {
		ring_unmap(&stream->rings[i].ring);
		if (stream->rings[i].owner >= 0)
			close(stream->rings[i].owner);
	}
	stream->ring_count = stream->view.id_count = stream->view.ring_bytes = 0;
}

static void tally_record(void *user, const struct perf_event_header *record, uint64_t id)
{
	const struct drain *const drain = user;
	struct opev_stream *const view = &drain->stream->view;
	const uint64_t *const words = (const void *)(record + 1);

	view->samples += record->type == PERF_RECORD_SAMPLE;
	view->forks += record->type == PERF_RECORD_FORK;
	view->throttled += record->type == PERF_RECORD_THROTTLE;
	view->dropped += record->type == PERF_RECORD_LOST_SAMPLES ? words[0] : 0;
	drain->stream->told_lost += record->type == PERF_RECORD_LOST ? words[1] : 0;
	drain->visit(drain->user, record, id);
}

void stream_drain(struct stream *stream, opev_record_fn *visit, void *user)
{
	struct opev_stream *const view = &stream->view;
	/* A ring with less room than this may have turned a record away. */
	const size_t margin = MAPPING_RECORD_BYTES + stream->counter->attr.sample_stack_user;
	bool was_full = false;

	for (struct cpu_ring *own = stream->rings; own && own < stream->rings + stream->ring_count;
	     own++) {
		const size_t size = ring_drain(&own->ring, stream->unsplit, tally_record,
					       &(struct drain){ stream, visit, user });

		if (size)
			own->was_full = size + margin > own->ring.size;
		was_full |= own->was_full;
	}
	view->lost = MAX(view->lost, stream->told_lost);
	view->overflowed = stream->told_lost || was_full;
	view->may_have_lost = was_full && !(stream->counter->attr.read_format & FORMAT_LOST);
	stream->was_full = was_full;
}

/* A pinned counter that found no place reads as nothing. */
static void add_reading(struct stream_reading *sum, int fd)
{
	struct stream_reading reading = { 0 };

	if (fd < 0 || read(fd, &reading, sizeof(reading)) <= 0)
		return;
	sum->count += reading.count;
	sum->enabled += reading.enabled;
	sum->running += reading.running;
	sum->lost += reading.lost;
}

void stream_retire(struct stream *stream)
{
	for (size_t i = 0; i < stream->ring_count; i++) {
		int *const fd = &stream->counter->fds[i];

		add_reading(&stream->replaced, *fd);
		if (stream->rings[i].owner < 0)
			stream->rings[i].owner = *fd;
		else if (*fd >= 0)
			close(*fd);
		*fd = -1;
	}
}

void stream_reconnect(const struct stream *stream)
{
	for (size_t i = 0; i < stream->ring_count; i++) {
		ioctl(stream->counter->fds[i], PERF_EVENT_IOC_SET_OUTPUT, stream->rings[i].owner);
		stream->rings[i].polled = 0;
	}
}

bool stream_has_stopped(const struct stream *stream, int cpu, uint64_t ns)
{
	/* The counters' clock may be as coarse as a tick. */
	enum { SLACK_NS = 20 * 1000 * 1000 };
	const int fd = counter_fd(stream->counter, (size_t)ids_find(&stream->counter->cpus, cpu));
	struct stream_reading first = { 0 }, second = { 0 };

	add_reading(&first, fd);
	add_reading(&second, fd);
	return first.enabled + SLACK_NS < ns && second.enabled == first.enabled;
}

void stream_read(struct stream *stream, const struct ids *cpus)
{
	struct opev_stream *const view = &stream->view;
	struct stream_reading sum = stream->replaced;

	for (size_t site = 0; site < stream->ring_count * stream->thread_count; site++)
		if (ids_has(cpus, stream->counter->cpus.items[site / stream->thread_count]))
			add_reading(&sum, counter_fd(stream->counter, site));
	view->count = sum.count;
	view->enabled = sum.enabled;
	view->running = sum.running;
	/* The rings tell of the same losses, except for the last ones. */
	view->lost = MAX(view->lost, sum.lost);
}

const struct opev_stream *opev_stream_leader(const struct opev_stream *stream)
{
	const struct stream *const leader = ((const struct stream *)stream)->leader;

	return leader ? &leader->view : stream;
}
