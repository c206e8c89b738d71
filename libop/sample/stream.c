/* SPDX-License-Identifier: MIT */
#include "sample/stream.h"

#include "count/meter.h"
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

struct sampler {
	struct opev_meter meter;
	LIST_OF(struct stream *) streams;
	struct stream *tracker;
	struct open_group *tracker_group;
	struct pollfd *polls;
	uint64_t tracked_before_start, sampled_ns;
};

/* NULL unless the meter samples. */
static struct sampler *sampler_of(const struct opev_meter *meter)
{
	return meter->kind == &sampling_kind ? (struct sampler *)(uintptr_t)meter : NULL;
}

static struct stream *add_stream(struct sampler *sampler, struct open_counter *counter)
{
	struct open_groups *const groups = &sampler->meter.groups;
	struct stream *const stream = NEW(groups, struct stream, 1);

	if (!stream || LIST_ADD(&groups->arena, &sampler->streams, stream) < 0)
		return NULL;
	stream->counter = counter;
	stream->view = (struct opev_stream){ .counter = counter->planned,
					     .cpus = counter->cpus.items,
					     .cpu_count = counter->cpus.count };
	counter->attr.size = sizeof(counter->attr);
	counter->attr.disabled = 1;
	counter->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				    PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | FORMAT_LOST;
	return stream;
}

/* A meter on cgroups has each event once for each of them. */
static void sampler_add(struct opev_meter *meter, const struct opev_plan *plan)
{
	const size_t first = meter->events.list.count;

	if (meter->scope.opts.target != OPEV_TARGET_CGROUPS)
		events_add(&meter->events, plan, NULL);
	for (size_t i = 0; i < meter->cgroups.count; i++)
		events_add(&meter->events, plan, meter->cgroups.items[i]);
	for (size_t i = first; i < meter->events.list.count; i++) {
		const struct open_event *const event = &meter->events.list.items[i];

		for (size_t j = 0; event->count && *event->terms && j < event->terms[0]->count;
		     j++) {
			struct stream *const stream =
				add_stream(sampler_of(meter), &event->terms[0]->counters[j]);

			if (!stream)
				return;
			stream->view.event = event->planned;
			stream->view.index = i;
			stream->view.cgroup = event->cgroup ? &event->cgroup->view : NULL;
		}
	}
}

static int sampler_add_cgroup(struct opev_meter *meter, struct cgroup *cgroup)
{
	(void)cgroup;
	return meter->events.list.count ? FAIL(&meter->scope.ctx->fault, EINVAL, NOWHERE,
					       "this meter takes no cgroup")
					: 0;
}

static struct opev_refusal refuse_sampling(const struct meter_scope *scope,
					   const struct opev_term *planned)
{
	if (is_machine_wide(planned) && scope->cpus.count == 0)
		return REFUSAL(SAMPLING, "its counter is machine-wide, and cannot follow a task",
			       "use 'opev count'");
	return scope->opts.target == OPEV_TARGET_CGROUPS ? refuse_for_cgroup(scope, planned)
							 : NO_REFUSAL;
}

/* A process that runs on a sampled CPU may have mapped its code on any other. */
int opev_meter_add_tracker(struct opev_meter *meter)
{
	struct sampler *const sampler = sampler_of(meter);

	if (!sampler || sampler->tracker || meter->is_open)
		return -EINVAL;

	struct open_counter *const counter = NEW(&meter->groups, struct open_counter, 1);

	if (!counter)
		return groups_status(&meter->groups);
	counter->cpus = meter->scope.online;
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
	if (meter->scope.cpus.count == 0) {
		attr_follow_target(&meter->groups, &counter->attr);
		counter->attr.build_id = 1;
	}
	sampler->tracker = add_stream(sampler, counter);
	return groups_status(&meter->groups);
}

static void open_tracker(void *owner)
{
	struct sampler *const sampler = owner;
	struct open_groups *const groups = &sampler->meter.groups;
	struct open_group *const group =
		group_new(groups, &groups->helpers, sampler->tracker->counter);
	struct open_failure failure;

	if (!group)
		return;
	sampler->tracker_group = group;
	group->threads = groups->scope->cpus.count ? any_site : groups->threads;
	group->cpus = groups->scope->online;

	const int result = group_open(groups, group, &failure);

	for (struct open_term *term = groups->terms; result < 0 && term; term = term->next)
		if (!term->refusal.cause && !groups->arena.has_failed)
			term->refusal = refusal_explain(groups, &failure.request, result);
}

static int sampler_open(struct opev_meter *meter)
{
	if (!sampler_of(meter)->tracker)
		return FAIL(&meter->scope.ctx->fault, EINVAL, NOWHERE, "the meter has no tracker");
	groups_open(&meter->groups, open_tracker, meter);
	return results_make(&meter->events);
}

struct opev_stream *opev_meter_stream(const struct opev_meter *meter, size_t index)
{
	const struct sampler *const sampler = sampler_of(meter);

	return sampler && index < sampler->streams.count ? &sampler->streams.items[index]->view
							 : NULL;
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
	struct cpu_ring *const own = &stream->rings[cpu];

	while (own->polled < stream->thread_count && fds[own->polled] < 0)
		own->polled++;
	return own->polled < stream->thread_count ? fds[own->polled] : -1;
}

static size_t ring_count(const struct stream *stream)
{
	return stream->rings ? stream->counter->cpus.count : 0;
}

static int map_rings(struct open_groups *groups, struct stream *stream, size_t bytes)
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
	stream->thread_count = groups->scope->cpus.count ? 1 : groups->threads.count;
	if (!stream->rings) {
		stream->unsplit = NEW(groups, char, MIN(pages * page, LARGEST_RECORD_BYTES));
		stream->rings = NEW(groups, struct cpu_ring, stream->counter->cpus.count);
	}
	if (groups->arena.has_failed)
		return -ENOMEM;
	for (size_t cpu = 0; result == 0 && cpu < ring_count(stream); cpu++)
		if (live_fd(stream, cpu) >= 0)
			result = ring_map(&stream->rings[cpu].ring, live_fd(stream, cpu),
					  pages * page);
	return result;
}

static int share_rings(struct open_groups *groups, struct stream *stream)
{
	const size_t sites = ring_count(stream) * stream->thread_count;
	uint64_t *id = NEW(groups, uint64_t, sites + 1);

	if (!id)
		return -ENOMEM;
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
			stream->rings[cpu].ring.id = *id;
		id++;
	}
	stream->view.id_count = (size_t)(id - stream->view.ids);
	return 0;
}

int stream_map(struct open_groups *groups, struct stream *stream, size_t bytes)
{
	const int result = map_rings(groups, stream, bytes);

	return result < 0 ? result : share_rings(groups, stream);
}

void stream_unmap(const struct stream *stream)
{
	for (size_t cpu = 0; cpu < ring_count(stream); cpu++)
		ring_unmap(&stream->rings[cpu].ring);
}

static void streams_unmap(const struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->streams.count; i++)
		stream_unmap(sampler->streams.items[i]);
}

static int map_all_or_none(struct sampler *sampler, size_t bytes, size_t tracker_bytes)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < sampler->streams.count; i++) {
		struct stream *const stream = sampler->streams.items[i];

		result = map_rings(&sampler->meter.groups, stream,
				   stream == sampler->tracker ? tracker_bytes : bytes);
	}
	if (result < 0)
		streams_unmap(sampler);
	return result;
}

static int map_largest(struct sampler *sampler)
{
	size_t bytes = RING_BYTES;

	while (bytes > SHARED_RING_BYTES && bytes * (sampler->streams.count - 1) > CPU_BYTES)
		bytes /= 2;

	const size_t usual_bytes = bytes;

	if (sampler->streams.items[0]->counter->attr.sample_stack_user)
		bytes *= STACK_COPY_FACTOR;
	for (size_t tracker_bytes = TRACKER_RING_BYTES;; bytes /= 2) {
		if (bytes < usual_bytes)
			tracker_bytes /= 2;

		const int result = map_all_or_none(sampler, bytes, tracker_bytes);

		if ((result != -EPERM && result != -ENOMEM) || tracker_bytes < LEAST_RING_BYTES)
			return result;
	}
}

int opev_meter_map(struct opev_meter *meter, size_t bytes)
{
	struct sampler *const sampler = sampler_of(meter);

	if (!sampler || !meter->is_open || sampler->polls)
		return -EINVAL;
	sampler->polls = NEW(&meter->groups, struct pollfd,
			     sampler->streams.count * meter->scope.online.count + 1);
	if (!sampler->polls)
		return -ENOMEM;

	int result = bytes ? map_all_or_none(sampler, bytes, bytes / 2) : map_largest(sampler);

	for (size_t i = 0; result == 0 && i < sampler->streams.count; i++)
		result = share_rings(&sampler->meter.groups, sampler->streams.items[i]);
	return result;
}

void opev_meter_wait(struct opev_meter *meter, int other_fd, int timeout_ms)
{
	const struct sampler *const sampler = sampler_of(meter);
	struct pollfd *next = sampler ? sampler->polls : NULL;

	if (!next)
		return;
	for (size_t i = 0; i < sampler->streams.count; i++)
		for (size_t cpu = 0; cpu < ring_count(sampler->streams.items[i]); cpu++)
			*next++ = (struct pollfd){ live_fd(sampler->streams.items[i], cpu), POLLIN,
						   0 };
	*next++ = (struct pollfd){ other_fd, POLLIN, 0 };
	poll(sampler->polls, (nfds_t)(next - sampler->polls), timeout_ms);

	/* Any counter that writes to a ring can be polled for it, while its thread lives. */
	next = sampler->polls;
	for (size_t i = 0; i < sampler->streams.count; i++)
		for (size_t cpu = 0; cpu < ring_count(sampler->streams.items[i]); cpu++)
			if (next++->revents & (POLLHUP | POLLERR))
				sampler->streams.items[i]->rings[cpu].polled++;
}

bool opev_stream_drain(struct opev_stream *view, opev_record_fn *visit, void *user)
{
	const struct stream *const stream = (const struct stream *)view;
	const size_t margin = RING_MARGIN + stream->counter->attr.sample_stack_user;
	bool was_full = false;

	for (size_t cpu = 0; cpu < ring_count(stream); cpu++) {
		struct cpu_ring *const own = &stream->rings[cpu];
		const size_t size = ring_drain(&own->ring, stream->unsplit, visit, user);

		if (size)
			own->was_full = size + margin > own->ring.size;
		was_full |= own->was_full;
	}
	return was_full;
}

/* Sums over the threads on those CPUs. A pinned counter that found no place reads as nothing. */
static void read_totals(struct stream *stream, const struct ids *cpus)
{
	struct opev_stream *const view = &stream->view;

	view->count = view->enabled = view->running = view->lost = 0;
	for (size_t site = 0; site < ring_count(stream) * stream->thread_count; site++) {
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

static uint64_t read_tracked_time(const struct sampler *sampler)
{
	const struct meter_scope *const scope = &sampler->meter.scope;

	read_totals(sampler->tracker, scope->cpus.count ? &scope->cpus : &scope->online);
	return sampler->tracker->view.running;
}

void opev_meter_start_tracker(struct opev_meter *meter)
{
	if (sampler_of(meter) && meter->is_open && !meter->groups.awaits_exec)
		group_switch(sampler_of(meter)->tracker_group, true);
}

/* The tracker is read after the others start and before they stop, so it never saw more. */
static void sampler_start(struct opev_meter *meter)
{
	opev_meter_start_tracker(meter);
	groups_start(&meter->groups);
	sampler_of(meter)->tracked_before_start = read_tracked_time(sampler_of(meter));
}

static void sampler_stop(struct opev_meter *meter)
{
	struct sampler *const sampler = sampler_of(meter);

	sampler->sampled_ns += read_tracked_time(sampler) - sampler->tracked_before_start;
	groups_stop(&meter->groups);
	group_switch(sampler->tracker_group, false);
	for (size_t i = 0; i < sampler->streams.count; i++)
		read_totals(sampler->streams.items[i], &meter->scope.online);
}

uint64_t opev_meter_sampled_time(const struct opev_meter *meter)
{
	return sampler_of(meter) ? sampler_of(meter)->sampled_ns : 0;
}

static void sampler_free(struct opev_meter *meter)
{
	streams_unmap(sampler_of(meter));
}

const struct meter_kind sampling_kind = {
	.size = sizeof(struct sampler),
	.has_rings = true,
	.refuse = refuse_sampling,
	.free = sampler_free,
	.add = sampler_add,
	.add_cgroup = sampler_add_cgroup,
	.open = sampler_open,
	.start = sampler_start,
	.stop = sampler_stop,
};
