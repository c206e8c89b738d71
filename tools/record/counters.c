/* SPDX-License-Identifier: MIT */
/*
 * Each stream has rings of its own. A busy event then cannot crowd a rare one out, a loss is known
 * by its event, and so is a sample: when one fault or switch triggers several counters, many
 * kernels since 6.3 give all their samples the first one's id.
 */
#include "tools/record/counters.h"

#include "tools/cli.h"
#include "tools/perfdata/format.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
	KIB = 1024,
	RING_BYTES = 512 * KIB,
	/* With many events the rings shrink to share this much on each CPU, down to a floor. */
	CPU_BYTES = 4 * RING_BYTES,
	SHARED_RING_BYTES = 64 * KIB,
	TRACKER_RING_BYTES = 256 * KIB,
	/* Room for a few of the largest records: a deep call chain, or a long path. */
	LEAST_RING_BYTES = 8 * KIB,
};

struct attempt {
	struct stream *stream;
	struct counter_request request;
	int result;
};

void counters_fit_kernel(struct streams *streams)
{
	struct perf_event_attr *const tracker = &streams_tracker(streams)->attr;
	struct counter_request probe = { .attr = *tracker, .cpu = -1, .leader = -1 };

	/*
	 * Many kernels leave the mark of a build id on the copies of a record that they then make
	 * for other profilers. On whole CPUs that would spoil everyone's, so opev reads the files.
	 */
	probe.attr.build_id = tracker->inherit;
	if (!counter_opens(&probe)) {
		/* Linux 6.0 added the count of losses, and 5.12 build ids. */
		probe.attr.read_format &= ~(uint64_t)PERFDATA_FORMAT_LOST;
		probe.attr.build_id = probe.attr.build_id && counter_opens(&probe);
	}
	tracker->build_id = probe.attr.build_id;
	for (size_t i = 0; i < streams->count; i++)
		streams->items[i].attr.read_format = probe.attr.read_format;
}

/* On each CPU, a group is led by the first of its counters that works there. */
static const struct tap *find_leader(const struct streams *streams, const struct stream *member,
				     int cpu)
{
	if (!member->plan || !opev_plan_is_group(member->plan))
		return NULL;
	for (const struct stream *stream = streams->items; stream < member; stream++) {
		const ssize_t index =
			stream->plan == member->plan ? ids_find(&stream->cpus, cpu) : -1;

		if (index >= 0)
			return &stream->taps[index];
	}
	return NULL;
}

static void join_group(struct perf_event_attr *attr, const struct stream *member)
{
	struct perf_event_attr leading;

	opev_plan_attr(member->plan, 0, &leading, sizeof(leading));
	/* Members wait for their leader. Arm checks that a group fits only if they are enabled. */
	attr->disabled = attr->enable_on_exec = 0;
	/* A member that asks for more than the whole group is left to be refused. */
	if (attr->pinned <= leading.pinned && attr->exclusive <= leading.exclusive)
		attr->pinned = attr->exclusive = 0;
}

static bool open_tap(const struct streams *streams, size_t cpu_index, const struct ids *threads,
		     struct attempt *attempt)
{
	struct stream *const stream = attempt->stream;
	struct counter_request *const request = &attempt->request;
	struct tap *const tap = &stream->taps[cpu_index];
	const int cpu = stream->cpus.items[cpu_index];
	const struct tap *const leader = find_leader(streams, stream, cpu);

	*request = (struct counter_request){ .attr = stream->attr, .cpu = cpu, .leader = -1 };
	if (leader)
		join_group(&request->attr, stream);
	tap->fds = counter_fds_new(threads->count);
	for (size_t i = 0; i < threads->count; i++) {
		if (leader && (request->leader = leader->fds[i]) < 0)
			continue;
		request->pid = threads->items[i];
		attempt->result = counter_open(request);
		if (attempt->result == -ESRCH)
			continue;
		if (attempt->result < 0)
			return false;
		tap->fds[i] = attempt->result;
		ioctl(tap->fds[i], PERF_EVENT_IOC_ID, &stream->ids[stream->id_count++]);
	}
	return true;
}

static bool open_all(struct streams *streams, const struct ids *threads, struct attempt *attempt)
{
	counters_close(streams);
	streams->thread_count = threads->count;
	for (size_t i = 0; i < streams->count; i++) {
		struct stream *const stream = attempt->stream = &streams->items[i];

		stream->taps = cli_must(calloc(stream->cpus.count + 1, sizeof(struct tap)));
		stream->ids =
			cli_must(calloc(stream->cpus.count * threads->count + 1, sizeof(uint64_t)));
		for (size_t cpu = 0; cpu < stream->cpus.count; cpu++)
			if (!open_tap(streams, cpu, threads, attempt))
				return false;
	}
	return true;
}

/* Whether the event without kernel mode is exactly what NAME:u would sample. */
static bool may_leave_kernel_out(const struct attempt *attempt)
{
	const struct stream *const stream = attempt->stream;

	if ((attempt->result != -EACCES && attempt->result != -EPERM) ||
	    attempt->request.pid == -1 || stream->attr.exclude_kernel ||
	    stream->attr.type == PERF_TYPE_TRACEPOINT)
		return false;

	const struct opev_term *const term = opev_event_term(stream->event, 0);

	return opev_term_modes(term) == OPEV_MODE_ALL &&
	       !(opev_term_flags(term) & OPEV_TERM_KERNEL_ONLY);
}

static void leave_kernel_out(struct streams *streams, const struct opev_event *event)
{
	for (struct stream *stream = streams->items; stream->event; stream++) {
		char *const name = stream->name;

		if (stream->event != event)
			continue;
		stream->attr.exclude_kernel = stream->attr.exclude_hv = 1;
		stream->attr.exclude_callchain_kernel = 1;
		stream->name = cli_format("%s%s", name, name[strlen(name) - 1] == '/' ? "u" : ":u");
		free(name);
	}
}

struct open_failure counters_open(struct streams *streams, const struct opev_ctx *ctx,
				  const struct ids *threads, struct refusal *user_only)
{
	struct attempt attempt;

	while (!open_all(streams, threads, &attempt)) {
		const struct refusal refusal =
			counter_explain(ctx, &attempt.request, attempt.result);

		if (!may_leave_kernel_out(&attempt)) {
			const struct stream *const named =
				attempt.stream->event ? attempt.stream : streams->items;

			return (struct open_failure){ refusal, opev_event_name(named->event) };
		}
		refusal_free(user_only);
		*user_only = refusal;
		leave_kernel_out(streams, attempt.stream->event);
	}
	return (struct open_failure){ 0 };
}

void counters_close(struct streams *streams)
{
	for (size_t i = streams->count; i-- > 0;) {
		struct stream *const stream = &streams->items[i];

		for (struct tap *tap = stream->taps; tap && tap->fds; tap++) {
			ring_unmap(&tap->ring);
			counter_fds_free(tap->fds, streams->thread_count);
		}
		free(stream->taps);
		free(stream->ids);
		stream->taps = NULL;
		stream->ids = NULL;
		stream->id_count = 0;
	}
}

/* The descriptor to poll, or -1 if every thread has ended. */
static int live_fd(struct tap *tap, size_t thread_count)
{
	while (tap->polled < thread_count && tap->fds[tap->polled] < 0)
		tap->polled++;
	return tap->polled < thread_count ? tap->fds[tap->polled] : -1;
}

static size_t pages_for(size_t bytes)
{
	size_t pages = 1;

	while (pages * (size_t)getpagesize() < bytes ||
	       pages * (size_t)getpagesize() < LEAST_RING_BYTES)
		pages *= 2;
	return pages;
}

/* Maps every ring or none. Returns a negative errno. */
static int map_rings(struct streams *streams, size_t bytes, size_t tracker_bytes)
{
	int result = 0;

	for (size_t i = 0; i < streams->count; i++) {
		const struct stream *const stream = &streams->items[i];

		for (struct tap *tap = stream->taps; result == 0 && tap->fds; tap++) {
			const int fd = live_fd(tap, streams->thread_count);

			if (fd >= 0)
				result = ring_map(&tap->ring, fd,
						  pages_for(stream->event ? bytes : tracker_bytes));
		}
	}
	for (size_t i = 0; result < 0 && i < streams->count; i++)
		for (struct tap *tap = streams->items[i].taps; tap->fds; tap++)
			ring_unmap(&tap->ring);
	return result;
}

static int share_ring(struct tap *tap, size_t thread_count)
{
	const int owner = live_fd(tap, thread_count);

	if (owner >= 0 && ioctl(owner, PERF_EVENT_IOC_ID, &tap->id) < 0)
		return -errno;
	for (size_t i = tap->polled + 1; i < thread_count; i++)
		if (tap->fds[i] >= 0 && ioctl(tap->fds[i], PERF_EVENT_IOC_SET_OUTPUT, owner) < 0)
			return -errno;
	return 0;
}

static int map_largest_rings(struct streams *streams)
{
	size_t bytes = RING_BYTES;

	while (bytes > SHARED_RING_BYTES && bytes * (streams->count - 1) > CPU_BYTES)
		bytes /= 2;
	for (size_t tracker_bytes = TRACKER_RING_BYTES;; bytes /= 2, tracker_bytes /= 2) {
		const int result = map_rings(streams, bytes, tracker_bytes);

		if ((result != -EPERM && result != -ENOMEM) || tracker_bytes < LEAST_RING_BYTES)
			return result;
	}
}

bool counters_map_rings(struct streams *streams, size_t bytes)
{
	int result = bytes ? map_rings(streams, bytes, bytes / 2) : map_largest_rings(streams);

	for (size_t i = 0; i < streams->count; i++)
		for (struct tap *tap = streams->items[i].taps; result == 0 && tap->fds; tap++)
			result = share_ring(tap, streams->thread_count);
	if (result == -EPERM) {
		cli_error("the buffers for the samples exceed the limit on locked memory");
		cli_hint("raise 'ulimit -l' or kernel.perf_event_mlock_kb%s",
			 bytes ? ", or lower --buffer-size" : "");
	} else if (result < 0) {
		cli_error("cannot set up buffers for the samples: %s", strerror(-result));
	}
	return result == 0;
}

static void control(const struct stream *stream, size_t thread_count, unsigned long request)
{
	for (const struct tap *tap = stream->taps; tap->fds; tap++)
		for (size_t i = 0; i < thread_count; i++)
			if (tap->fds[i] >= 0)
				ioctl(tap->fds[i], request, 0);
}

void counters_start_tracking(const struct streams *streams)
{
	control(streams_tracker(streams), streams->thread_count, PERF_EVENT_IOC_ENABLE);
}

/* The sum over a tap's threads. A pinned counter that found no place reads as nothing. */
static struct perfdata_reading read_tap(const struct tap *tap, size_t thread_count)
{
	struct perfdata_reading sum = { 0 };

	for (size_t i = 0; i < thread_count; i++) {
		struct perfdata_reading reading = { 0 };

		if (tap->fds[i] < 0 || read(tap->fds[i], &reading, sizeof(reading)) <= 0)
			continue;
		sum.count += reading.count;
		sum.running += reading.running;
		sum.lost += reading.lost;
	}
	return sum;
}

static uint64_t read_tracked_time(const struct streams *streams)
{
	const struct stream *const tracker = streams_tracker(streams);
	uint64_t time = 0;

	for (size_t i = 0; i < tracker->cpus.count; i++)
		if (ids_has(streams->sampled_cpus, tracker->cpus.items[i]))
			time += read_tap(&tracker->taps[i], streams->thread_count).running;
	return time;
}

/* The tracker is read after the others start and before they stop, so it never saw more. */
void counters_start_sampling(struct streams *streams)
{
	for (const struct stream *stream = streams->items; stream->event; stream++)
		control(stream, streams->thread_count, PERF_EVENT_IOC_ENABLE);
	streams->due_before_start = read_tracked_time(streams);
}

void counters_stop(struct streams *streams)
{
	if (streams->is_stopped)
		return;
	streams->is_stopped = true;
	streams->due = read_tracked_time(streams) - streams->due_before_start;
	for (size_t i = 0; i < streams->count; i++)
		control(&streams->items[i], streams->thread_count, PERF_EVENT_IOC_DISABLE);
}

void counters_wait(struct streams *streams, int other_fd, int timeout_ms)
{
	const size_t most = 1 + streams->count * streams_tracker(streams)->cpus.count;
	struct pollfd *const fds = cli_must(calloc(most, sizeof(*fds)));
	size_t count = 0;

	for (size_t i = 0; i < streams->count; i++)
		for (struct tap *tap = streams->items[i].taps; tap->fds; tap++)
			fds[count++] = (struct pollfd){ .fd = live_fd(tap, streams->thread_count),
							.events = POLLIN };
	fds[count] = (struct pollfd){ .fd = other_fd, .events = POLLIN };
	poll(fds, count + 1, timeout_ms);

	/* Any counter that writes to a ring can be polled for it, while its thread lives. */
	count = 0;
	for (size_t i = 0; i < streams->count; i++)
		for (struct tap *tap = streams->items[i].taps; tap->fds; tap++)
			if (fds[count++].revents & (POLLHUP | POLLERR))
				tap->polled++;
	free(fds);
}

static void read_totals(struct stream *stream, size_t thread_count)
{
	struct stream_totals *const totals = &stream->totals;
	uint64_t lost = 0;

	totals->overflowed = totals->lost > 0;
	for (const struct tap *tap = stream->taps; tap->fds; tap++) {
		const struct perfdata_reading reading = read_tap(tap, thread_count);

		totals->count += reading.count;
		totals->running += reading.running;
		lost += reading.lost;
		totals->overflowed |= tap->was_full;
		totals->may_have_lost |=
			tap->was_full && !(stream->attr.read_format & PERFDATA_FORMAT_LOST);
	}
	/* The rings told of the same losses, except for the last ones. */
	if (lost > totals->lost)
		totals->lost = lost;
}

void counters_read_totals(struct streams *streams)
{
	for (size_t i = 0; i < streams->count; i++)
		read_totals(&streams->items[i], streams->thread_count);
}

void counters_describe(const struct streams *streams)
{
	for (const struct stream *stream = streams->items; stream->event; stream++) {
		const struct perf_event_attr *const attr = &stream->attr;
		char *const cpus = ids_format(&stream->cpus);

		fprintf(stderr,
			"opev: %s: pmu %s, type %u, config 0x%llx, %s %llu, on CPUs %s with %zu "
			"KiB "
			"each\n",
			stream->name, opev_counter_pmu(stream->counter), attr->type,
			(unsigned long long)attr->config, attr->freq ? "frequency" : "period",
			(unsigned long long)attr->sample_period, cpus,
			stream->taps->ring.size / KIB);
		free(cpus);
	}
}
