/* SPDX-License-Identifier: MIT */
/* The kind of meter that samples: a stream for each counter of the open groups. */
#include "count/meter.h"
#include "sample/follower.h"
#include "support/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
	KIB = 1024,
	RING_BYTES = 512 * KIB,
	/* With many events the rings shrink to share this much on each CPU, down to a floor. */
	CPU_BYTES = 4 * RING_BYTES,
	SHARED_RING_BYTES = 64 * KIB,
	/* Samples that hold a copy of the stack come at some 30 MB a second. */
	STACK_COPY_FACTOR = 8,
	BURST_FACTOR = 8,
	BURST_CPUS = 16,
	TASKS_RING_BYTES = 256 * KIB,
	LEAST_TASKS_RING_BYTES = 8 * KIB,
};

struct sampler {
	struct opev_meter meter;
	struct opev_stream *first, **before_tasks;
	struct stream tasks;
	struct open_counter tasks_counter;
	struct open_group *tasks_group;
	struct followers followers;
	struct pollfd *polls;		   /* once it is mapped */
	uint64_t unsampled_ns, sampled_ns; /* of the time that the stream of tasks has run */
};

#define FOR_EACH_STREAM(stream_, sampler)                                                          \
	for (struct stream * (stream_) = (struct stream *)(sampler)->first; (stream_);             \
	     (stream_) = (struct stream *)(stream_)->view.next)

/* NULL unless the meter samples. */
static struct sampler *sampler_of(struct opev_meter *meter)
{
	return meter->kind == &sampling_kind ? (struct sampler *)meter : NULL;
}

static void take_counter(struct stream *stream, struct open_counter *counter)
{
	stream->counter = counter;
	stream->view.counter = counter->planned;
	stream->view.cpus = counter->cpus.items;
	stream->view.cpu_count = counter->cpus.count;
	stream->view.attr = &counter->attr;
	counter->attr.size = sizeof(counter->attr);
	counter->attr.disabled = 1;
	counter->attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				    PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID | FORMAT_LOST;
}

static void sampler_init(struct opev_meter *meter)
{
	struct sampler *const sampler = sampler_of(meter);
	struct open_counter *const counter = &sampler->tasks_counter;

	/* A process that runs on a sampled CPU may have mapped its code on any other. */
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
	take_counter(&sampler->tasks, counter);
	sampler->tasks.view.name = "dummy:u";
	sampler->first = &sampler->tasks.view;
	sampler->before_tasks = &sampler->first;
}

static void add_streams(struct sampler *sampler, size_t index)
{
	const struct open_event *const event = &sampler->meter.events.list.items[index];

	for (size_t i = 0; event->count && *event->terms && i < event->terms[0]->count; i++) {
		struct stream *const stream = NEW(&sampler->meter.groups, struct stream, 1);

		if (!stream)
			return;
		stream->view = (struct opev_stream){
			.event = event->planned,
			.index = index,
			.cgroup = event->cgroup ? &event->cgroup->view : NULL,
			.is_grouped = event->braces,
			.name = opev_event_name(event->planned),
			.number = sampler->tasks.view.number++,
			.next = &sampler->tasks.view,
		};
		take_counter(stream, &event->terms[0]->counters[i]);
		*sampler->before_tasks = &stream->view;
		sampler->before_tasks = &stream->view.next;
	}
}

/* A meter on cgroups has each event once for each of them. */
static void sampler_add(struct opev_meter *meter, const struct opev_plan *plan)
{
	const size_t first = meter->events.list.count;

	if (meter->scope.opts.target != OPEV_TARGET_CGROUPS)
		events_add(&meter->events, plan, NULL);
	for (size_t i = 0; i < meter->cgroups.count; i++)
		events_add(&meter->events, plan, meter->cgroups.items[i]);
	for (size_t i = first; i < meter->events.list.count; i++)
		add_streams(sampler_of(meter), i);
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

static void open_tasks(void *owner)
{
	struct sampler *const sampler = owner;
	struct open_groups *const groups = &sampler->meter.groups;
	struct open_failure failure;

	sampler->tasks_group = group_new(groups, &groups->helpers, &sampler->tasks_counter);
	if (!sampler->tasks_group)
		return;
	sampler->tasks_group->threads = groups->scope->cpus.count ? any_site : groups->threads;
	sampler->tasks_group->cpus = groups->scope->online;

	const int result = group_open(groups, sampler->tasks_group, &failure);

	for (struct open_term *term = groups->terms; result < 0 && term; term = term->next)
		if (!term->refusal.cause && !groups->arena.has_failed)
			term->refusal = refusal_explain(groups, &failure.request, result);
	followers_open(&sampler->followers);
}

/* NULL for a leader that the driver demands. */
static struct stream *stream_of(const struct sampler *sampler, const struct open_counter *counter)
{
	FOR_EACH_STREAM(stream, sampler)
		if (stream->counter == counter)
			return stream;
	return NULL;
}

static void find_leaders(const struct sampler *sampler)
{
	for (const struct open_group *group = sampler->meter.groups.list; group;
	     group = group->next)
		for (size_t i = 1; i < group->members.count; i++) {
			struct stream *const member = stream_of(sampler, group->members.items[i]);

			if (member)
				member->leader = stream_of(sampler, group->members.items[0]);
		}
}

static int sampler_open(struct opev_meter *meter)
{
	struct sampler *const sampler = sampler_of(meter);

	FOR_EACH_STREAM(stream, sampler)
		followers_add(&sampler->followers, &meter->groups, stream);
	followers_plan(&sampler->followers);
	groups_open(&meter->groups, open_tasks, meter);
	find_leaders(sampler);
	return results_make(&meter->events);
}

struct opev_stream *opev_meter_stream(const struct opev_meter *meter, size_t index)
{
	struct opev_stream *stream =
		meter->kind == &sampling_kind ? ((const struct sampler *)meter)->first : NULL;

	while (stream && stream->number != index)
		stream = stream->next;
	return stream;
}

static void unmap_all(struct opev_meter *meter)
{
	FOR_EACH_STREAM(stream, sampler_of(meter))
		stream_unmap(stream);
}

static void sampler_free(struct opev_meter *meter)
{
	followers_free(&sampler_of(meter)->followers);
	unmap_all(meter);
}

static int map_all_or_none(struct sampler *sampler, size_t bytes, size_t tasks_bytes)
{
	int result = 0;

	FOR_EACH_STREAM(stream, sampler)
		if (result == 0)
			result = stream_map(&sampler->meter.groups, stream,
					    stream->view.event ? bytes : tasks_bytes);
	if (result < 0)
		unmap_all(&sampler->meter);
	return result;
}

static int map_largest(struct sampler *sampler)
{
	size_t bytes = RING_BYTES;

	while (bytes > SHARED_RING_BYTES && bytes * sampler->tasks.view.number > CPU_BYTES)
		bytes /= 2;

	const size_t usual_bytes = bytes;

	if (sampler->first->attr->sample_stack_user)
		bytes *= STACK_COPY_FACTOR;
	/* Without a frequency they may come in bursts. Many CPUs would lock too much for that. */
	FOR_EACH_STREAM(stream, sampler)
		if (stream->view.attr->sample_stack_user && !stream->view.attr->freq &&
		    stream->view.cpu_count <= BURST_CPUS)
			bytes = usual_bytes * STACK_COPY_FACTOR * BURST_FACTOR;
	for (size_t tasks_bytes = TASKS_RING_BYTES;; bytes /= 2) {
		if (bytes < usual_bytes)
			tasks_bytes /= 2;

		const int result = map_all_or_none(sampler, bytes, tasks_bytes);

		if ((result != -EPERM && result != -ENOMEM) || tasks_bytes < LEAST_TASKS_RING_BYTES)
			return result;
	}
}

static void start_tasks(const struct sampler *sampler)
{
	if (!sampler->meter.groups.awaits_exec)
		group_switch(sampler->tasks_group, true);
}

int opev_meter_map(struct opev_meter *meter, size_t bytes)
{
	struct sampler *const sampler = sampler_of(meter);

	if (!sampler || !meter->is_open || sampler->polls)
		return -EINVAL;

	struct pollfd *const polls =
		NEW(&meter->groups, struct pollfd,
		    (sampler->tasks.view.number + 1) * meter->scope.online.count + 1);
	const int result = !polls  ? -ENOMEM
			   : bytes ? map_all_or_none(sampler, bytes, bytes / 2)
				   : map_largest(sampler);

	if (result < 0)
		return result;
	sampler->polls = polls;
	start_tasks(sampler);
	return 0;
}

void opev_meter_wait(struct opev_meter *meter, int other_fd, int timeout_ms)
{
	const struct sampler *const sampler = sampler_of(meter);
	struct pollfd *next = sampler ? sampler->polls : NULL;

	if (!next)
		return;
	FOR_EACH_STREAM(stream, sampler)
		for (size_t i = 0; i < stream->ring_count; i++)
			*next++ = (struct pollfd){ stream_live_fd(stream, i), POLLIN, 0 };
	*next++ = (struct pollfd){ other_fd, POLLIN, 0 };
	poll(sampler->polls, (nfds_t)(next - sampler->polls),
	     followers_patience_ms(&sampler->followers, timeout_ms));

	/* Any counter that writes to a ring can be polled for it, while its thread lives. */
	next = sampler->polls;
	FOR_EACH_STREAM(stream, sampler)
		for (size_t i = 0; i < stream->ring_count; i++)
			stream->rings[i].polled += (next++->revents & (POLLHUP | POLLERR)) != 0;
}

bool opev_stream_drain(struct opev_stream *view, opev_record_fn *visit, void *user)
{
	struct stream *const stream = (struct stream *)view;

	if (stream->follower)
		follower_drain(stream->follower, stream, visit, user);
	else
		stream_drain(stream, visit, user);
	return stream->was_full;
}

static bool renew_group(struct sampler *sampler, struct open_group *group)
{
	struct open_failure failure;

	for (size_t i = 0; i < group->members.count; i++)
		if (stream_of(sampler, group->members.items[i]))
			stream_retire(stream_of(sampler, group->members.items[i]));
	group_close(group);
	/* Its room is used again. */
	group->is_open = true;
	if (group_open(&sampler->meter.groups, group, &failure) < 0)
		return false;
	for (size_t i = 0; i < group->members.count; i++)
		if (stream_of(sampler, group->members.items[i]))
			stream_reconnect(stream_of(sampler, group->members.items[i]));
	group_switch(group, true);
	return true;
}

static void renew_cgroup(struct sampler *sampler, struct cgroup *cgroup)
{
	const int fd = open(cgroup->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return;
	close(cgroup->fd);
	cgroup->fd = fd;
	cgroup->view.is_removed = false;
	for (struct open_group *group = sampler->meter.groups.list; group; group = group->next)
		if (group->members.items[0]->term->cgroup == &cgroup->fd &&
		    !renew_group(sampler, group))
			cgroup->view.is_removed = true;
}

bool opev_meter_renew_cgroups(struct opev_meter *meter)
{
	bool any_gone = false;

	for (size_t i = 0; meter->groups.is_running && i < meter->cgroups.count; i++) {
		struct cgroup *const cgroup = meter->cgroups.items[i];

		cgroup_check(cgroup, &meter->groups);
		if (cgroup->view.is_removed)
			renew_cgroup(sampler_of(meter), cgroup);
		any_gone |= cgroup->view.is_removed;
	}
	return any_gone;
}

/* A CPU that goes offline loses its counters for good, which can be told only while others run. */
static void check_cpus(struct sampler *sampler)
{
	struct open_groups *const groups = &sampler->meter.groups;
	const uint64_t ns = groups->start_ns + monotonic_ns() - groups->started_at;
	struct ids stopped = { 0 };

	LIST_FOR_EACH(int, cpu, &groups->scope->cpus)
		if (sampler->polls && stream_has_stopped(&sampler->tasks, *cpu, ns))
			ids_add(&groups->arena, &stopped, *cpu);

	const char *const cpus = stopped.count ? ids_format(&groups->arena, &stopped) : NULL;

	if (cpus)
		doubts_add(&groups->arena, &groups->doubts,
			   PARTIAL("offline-cpu",
				   arena_printf(&groups->arena,
						"CPU %s went offline or was suspended, and has no "
						"samples from then on",
						cpus),
				   NULL));
}

static uint64_t read_tasks_time(struct sampler *sampler)
{
	const struct meter_scope *const scope = &sampler->meter.scope;

	stream_read(&sampler->tasks, scope->cpus.count ? &scope->cpus : &scope->online);
	return sampler->tasks.view.running;
}

/* The tasks' time is read after the others start and before they stop, so it is never more. */
static void sampler_start(struct opev_meter *meter)
{
	struct sampler *const sampler = sampler_of(meter);

	start_tasks(sampler);
	groups_start(&meter->groups);
	followers_start(&sampler->followers);
	sampler->unsampled_ns = read_tasks_time(sampler) - sampler->sampled_ns;
}

static void sampler_stop(struct opev_meter *meter)
{
	struct sampler *const sampler = sampler_of(meter);

	followers_stop(&sampler->followers);
	check_cpus(sampler);
	for (size_t i = 0; i < meter->cgroups.count; i++)
		cgroup_check(meter->cgroups.items[i], &meter->groups);
	sampler->sampled_ns = read_tasks_time(sampler) - sampler->unsampled_ns;
	groups_stop(&meter->groups);
	group_switch(sampler->tasks_group, false);
	FOR_EACH_STREAM(stream, sampler)
		stream_read(stream, &meter->scope.online);
	sampler->tasks.view.running = sampler->sampled_ns;
}

static void sampler_update(struct opev_meter *meter)
{
	results_update_doubts(&meter->events);
}

const struct meter_kind sampling_kind = {
	.size = sizeof(struct sampler),
	.has_rings = true,
	.refuse = refuse_sampling,
	.init = sampler_init,
	.free = sampler_free,
	.add = sampler_add,
	.add_cgroup = sampler_add_cgroup,
	.open = sampler_open,
	.start = sampler_start,
	.stop = sampler_stop,
	.update = sampler_update,
};
