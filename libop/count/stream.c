/* SPDX-License-Identifier: MIT */
#include "count/stream.h"

#include "count/group.h"
#include "count/refusal.h"
#include "support/sized.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

enum {
	KIB = 1024,
	RING_BYTES = 512 * KIB,
	/* With many events the rings shrink to share this much on each CPU, down to a floor. */
	CPU_BYTES = 4 * RING_BYTES,
	SHARED_RING_BYTES = 64 * KIB,
	/* Samples that hold a copy of the stack come at some 30 MB a second. */
	STACK_COPY_FACTOR = 8,
	TRACKER_RING_BYTES = 256 * KIB,
	/* Room for a few of the largest records: a deep call chain, or a long path. */
	LEAST_RING_BYTES = 8 * KIB,
	/* A ring with less room than this, beside a stack, may have turned a record away. */
	RING_MARGIN = PATH_MAX + 256,
};

static struct stream *add_stream(struct opev_meter *meter, struct open_counter *counter)
{
	struct stream *const stream = NEW(meter, struct stream, 1);

	stream->counter = counter;
	stream->view = (struct opev_stream){ .counter = counter->planned,
					     .cpus = counter->cpus.items,
					     .cpu_count = counter->cpus.count };
	counter->attr.size = sizeof(counter->attr);
	counter->attr.disabled = 1;
	counter->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				    PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | FORMAT_LOST;
	LIST_ADD(&meter->arena, &meter->streams, stream);
	return stream;
}

void streams_add(struct opev_meter *meter, size_t first)
{
	for (size_t i = first; i < meter->events.count; i++) {
		const struct open_event *const event = &meter->events.items[i];

		for (size_t j = 0; event->count && *event->terms && j < event->terms[0]->count;
		     j++) {
			struct stream *const stream =
				add_stream(meter, &event->terms[0]->counters[j]);

			stream->view.event = event->planned;
			stream->view.index = i;
			stream->view.cgroup = event->cgroup ? &event->cgroup->view : NULL;
		}
	}
}

/* A process that runs on a sampled CPU may have mapped its code on any other. */
int opev_meter_add_tracker(struct opev_meter *meter)
{
	if (!meter_has(meter, OPEV_METER_SAMPLES) || meter->tracker || meter->is_open)
		return -EINVAL;
	RETURN_IF_MEMORY_RUNS_OUT(meter);

	struct open_counter *const counter = NEW(meter, struct open_counter, 1);

	counter->cpus = meter->online;
	counter->attr = (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_DUMMY,
						  .sample_period = 1,
						  .sample_type = PERF_SAMPLE_IP,
						  .exclude_kernel = 1,
						  .exclude_hv = 1,
						  .mmap = 1,
						  .mmap2 = 1,
						  .comm = 1,
						  .comm_exec = 1,
						  .task = 1 };
	/*
	 * Many kernels leave the mark of a build id on the copies of a record that they then make
	 * for other profilers. On whole CPUs that would spoil everyone's.
	 */
	if (meter->cpus.count == 0) {
		attr_follow_target(meter, &counter->attr);
		counter->attr.build_id = 1;
	}
	meter->tracker = add_stream(meter, counter);
	return 0;
}

void tracker_open(struct opev_meter *meter)
{
	if (!meter->tracker)
		return;

	struct group *const group = group_new(meter, &meter->witnesses, meter->tracker->counter);

	group->threads = meter->cpus.count ? any_site : meter->threads;
	group->cpus = meter->online;

	const struct failure failure = group_open(meter, group);

	for (struct open_term *term = meter->terms; failure.result && term; term = term->next)
		if (!term->refusal.cause)
			term->refusal = refusal_explain(meter, &failure.request, failure.result);
}

struct opev_stream *opev_meter_stream(const struct opev_meter *meter, size_t index)
{
	return index < meter->streams.count ? &meter->streams.items[index]->view : NULL;
}

int opev_stream_attr(const struct opev_stream *stream, struct perf_event_attr *attr,
		     size_t attr_size)
{
	const struct perf_event_attr *const own = &((const struct stream *)stream)->counter->attr;

	if (attr_size < PERF_ATTR_SIZE_VER0 || !copy_sized(attr, attr_size, own, sizeof(*own)))
		return -EINVAL;
	attr->size = (uint32_t)attr_size;
	return 0;
}

int opev_stream_set_attr(struct opev_stream *stream, const struct perf_event_attr *attr,
			 size_t attr_size)
{
	struct perf_event_attr *const own = &((struct stream *)stream)->counter->attr;
	const struct perf_event_attr before = *own;

	if (!copy_sized(own, sizeof(*own), attr, attr_size))
		return -E2BIG;
	own->size = before.size;
	own->read_format = before.read_format;
	own->disabled = before.disabled;
	own->inherit = before.inherit;
	own->enable_on_exec = before.enable_on_exec;
	return 0;
}

/* The descriptor to poll, or -1 if every thread has ended. */
static int live_fd(const struct stream *stream, size_t cpu)
{
	const int *const fds = stream->counter->fds + cpu * stream->thread_count;
	struct tap *const tap = &stream->taps[cpu];

	while (tap->polled < stream->thread_count && fds[tap->polled] < 0)
		tap->polled++;
	return tap->polled < stream->thread_count ? fds[tap->polled] : -1;
}

static size_t tap_count(const struct stream *stream)
{
	return stream->taps ? stream->counter->cpus.count : 0;
}

static int map_rings(struct opev_meter *meter, struct stream *stream, size_t bytes)
{
	const size_t page = (size_t)getpagesize();
	size_t pages = 1;
	int result = 0;

	if (!stream->counter->fds)
		return 0;
	while (pages * page <
	       MAX(bytes, LEAST_RING_BYTES + 2 * (size_t)stream->counter->attr.sample_stack_user))
		pages *= 2;
	stream->view.ring_bytes = pages * page;
	stream->thread_count = meter->cpus.count ? 1 : meter->threads.count;
	if (!stream->taps) {
		stream->unsplit = NEW(meter, char, MIN(pages * page, LARGEST_RECORD_BYTES));
		stream->taps = NEW(meter, struct tap, stream->counter->cpus.count);
	}
	for (size_t cpu = 0; result == 0 && cpu < tap_count(stream); cpu++)
		if (live_fd(stream, cpu) >= 0)
			result = ring_map(&stream->taps[cpu].ring, live_fd(stream, cpu),
					  pages * page);
	return result;
}

static int share_rings(struct opev_meter *meter, struct stream *stream)
{
	const size_t sites = tap_count(stream) * stream->thread_count;
	uint64_t *id = NEW(meter, uint64_t, sites + 1);

	stream->view.ids = id;
	for (size_t site = 0; site < sites; site++) {
		const size_t cpu = site / stream->thread_count;
		const int fd = stream->counter->fds[site], owner = live_fd(stream, cpu);

		if (fd < 0)
			continue;
		if (ioctl(fd, PERF_EVENT_IOC_ID, id) < 0 ||
		    (fd != owner && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner) < 0))
			return -errno;
		if (fd == owner)
			stream->taps[cpu].ring.id = *id;
		id++;
	}
	stream->view.id_count = (size_t)(id - stream->view.ids);
	return 0;
}

int stream_map(struct opev_meter *meter, struct stream *stream, size_t bytes)
{
	const int result = map_rings(meter, stream, bytes);

	return result < 0 ? result : share_rings(meter, stream);
}

void stream_unmap(const struct stream *stream)
{
	for (size_t cpu = 0; cpu < tap_count(stream); cpu++)
		ring_unmap(&stream->taps[cpu].ring);
}

void streams_unmap(const struct opev_meter *meter)
{
	for (size_t i = 0; i < meter->streams.count; i++)
		stream_unmap(meter->streams.items[i]);
}

static int map_all_or_none(struct opev_meter *meter, size_t bytes, size_t tracker_bytes)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < meter->streams.count; i++) {
		struct stream *const stream = meter->streams.items[i];

		result = map_rings(meter, stream, stream == meter->tracker ? tracker_bytes : bytes);
	}
	if (result < 0)
		streams_unmap(meter);
	return result;
}

static int map_largest(struct opev_meter *meter)
{
	size_t bytes = RING_BYTES;

	while (bytes > SHARED_RING_BYTES && bytes * (meter->streams.count - 1) > CPU_BYTES)
		bytes /= 2;

	const size_t usual_bytes = bytes;

	if (meter->streams.items[0]->counter->attr.sample_stack_user)
		bytes *= STACK_COPY_FACTOR;
	for (size_t tracker_bytes = TRACKER_RING_BYTES;; bytes /= 2) {
		if (bytes < usual_bytes)
			tracker_bytes /= 2;

		const int result = map_all_or_none(meter, bytes, tracker_bytes);

		if ((result != -EPERM && result != -ENOMEM) || tracker_bytes < LEAST_RING_BYTES)
			return result;
	}
}

int opev_meter_map(struct opev_meter *meter, size_t bytes)
{
	if (!meter->is_open || !meter->tracker || meter->polls)
		return -EINVAL;
	RETURN_IF_MEMORY_RUNS_OUT(meter);
	meter->polls = NEW(meter, struct pollfd, meter->streams.count * meter->online.count + 1);

	int result = bytes ? map_all_or_none(meter, bytes, bytes / 2) : map_largest(meter);

	for (size_t i = 0; result == 0 && i < meter->streams.count; i++)
		result = share_rings(meter, meter->streams.items[i]);
	return result;
}

void opev_meter_wait(struct opev_meter *meter, int other_fd, int timeout_ms)
{
	struct pollfd *next = meter->polls;

	if (!next)
		return;
	for (size_t i = 0; i < meter->streams.count; i++)
		for (size_t cpu = 0; cpu < tap_count(meter->streams.items[i]); cpu++)
			*next++ =
				(struct pollfd){ live_fd(meter->streams.items[i], cpu), POLLIN, 0 };
	*next++ = (struct pollfd){ other_fd, POLLIN, 0 };
	poll(meter->polls, (nfds_t)(next - meter->polls), timeout_ms);

	/* Any counter that writes to a ring can be polled for it, while its thread lives. */
	next = meter->polls;
	for (size_t i = 0; i < meter->streams.count; i++)
		for (size_t cpu = 0; cpu < tap_count(meter->streams.items[i]); cpu++)
			if (next++->revents & (POLLHUP | POLLERR))
				meter->streams.items[i]->taps[cpu].polled++;
}

bool opev_stream_drain(struct opev_stream *view, opev_record_fn *visit, void *user)
{
	const struct stream *const stream = (const struct stream *)view;
	const size_t margin = RING_MARGIN + stream->counter->attr.sample_stack_user;
	bool was_full = false;

	for (size_t cpu = 0; cpu < tap_count(stream); cpu++) {
		struct tap *const tap = &stream->taps[cpu];
		const size_t size = ring_drain(&tap->ring, stream->unsplit, visit, user);

		if (size)
			tap->was_full = size + margin > tap->ring.size;
		was_full |= tap->was_full;
	}
	return was_full;
}

/* Sums over the threads on those CPUs. A pinned counter that found no place reads as nothing. */
static void read_totals(struct stream *stream, const struct ids *cpus)
{
	struct opev_stream *const view = &stream->view;

	view->count = view->enabled = view->running = view->lost = 0;
	for (size_t site = 0; site < tap_count(stream) * stream->thread_count; site++) {
		struct {
			uint64_t count, enabled, running, id, lost;
		} reading = { 0 };

		if (stream->counter->fds[site] < 0 ||
		    !ids_has(cpus, view->cpus[site / stream->thread_count]) ||
		    read(stream->counter->fds[site], &reading, sizeof(reading)) <= 0)
			continue;
		view->count += reading.count;
		view->enabled += reading.enabled;
		view->running += reading.running;
		view->lost += reading.lost;
	}
}

static uint64_t read_tracked_time(const struct opev_meter *meter)
{
	read_totals(meter->tracker, meter->cpus.count ? &meter->cpus : &meter->online);
	return meter->tracker->view.running;
}

void opev_meter_start_tracker(struct opev_meter *meter)
{
	if (meter->tracker && meter->is_open && !meter->awaits_exec)
		group_switch(meter->witnesses, true);
}

/* The tracker is read after the others start and before they stop, so it never saw more. */
void streams_note_start(struct opev_meter *meter)
{
	meter->tracked_before_start = read_tracked_time(meter);
}

void streams_stop(struct opev_meter *meter)
{
	meter->sampled_ns += read_tracked_time(meter) - meter->tracked_before_start;
	for (const struct group *group = meter->groups; group; group = group->next)
		group_switch(group, false);
	group_switch(meter->witnesses, false);
	for (size_t i = 0; i < meter->streams.count; i++)
		read_totals(meter->streams.items[i], &meter->online);
}

uint64_t opev_meter_sampled_time(const struct opev_meter *meter)
{
	return meter->sampled_ns;
}
