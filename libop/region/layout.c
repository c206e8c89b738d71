/* SPDX-License-Identifier: MIT */
#include "region/layout.h"

#include "support/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The open group after one, or for NULL the first. Stopwatches come first, as in any read. */
static const struct open_group *next_group(const struct open_groups *groups,
					   const struct open_group *group)
{
	do {
		const bool is_past_stopwatches = group && group->members.items[0]->term;

		group = group ? group->next : groups->stopwatches;
		if (!group && !is_past_stopwatches)
			group = groups->list;
	} while (group && !group->is_open);
	return group;
}

static void describe_counter(struct layout_counter *counter, struct open_request request)
{
	counter->attr = request.attr;
	counter->cpu = request.cpu;
	counter->is_traced = request.attr.type == PERF_TYPE_TRACEPOINT || request.probe;
	counter->is_core =
		request.planned && (opev_counter_flags(request.planned) & OPEV_COUNTER_CORE);
	counter->has_probe = request.probe;
	snprintf(counter->probe, sizeof(counter->probe), "%s", request.probe ? request.probe : "");
	snprintf(counter->filter, sizeof(counter->filter), "%s",
		 request.filter ? request.filter : "");
}

struct layout_size layout_describe(const struct open_groups *groups, struct layout *layout)
{
	struct layout_size size = { .bytes = sizeof(*layout) };

	for (const struct open_group *group = NULL; (group = next_group(groups, group));) {
		for (size_t site = 0; site < group_site_count(group); site++) {
			for (size_t i = 0; layout && i < group->members.count; i++) {
				struct layout_counter *const counter =
					&layout->counters[layout->count++];

				describe_counter(counter, group_request(groups, group, i, site));
				counter->count_word =
					(uint32_t)(size.words + group_count_word(group, i));
				counter->read_words = i ? 0 : (uint32_t)group_read_words(group);
			}
			size.bytes += group->members.count * sizeof(struct layout_counter);
			size.words += group_read_words(group);
		}
	}
	return size;
}

void layout_load(const struct open_groups *groups, const uint64_t *words)
{
	for (const struct open_group *group = NULL; (group = next_group(groups, group));)
		for (size_t site = 0; site < group_site_count(group);
		     site++, words += group_read_words(group))
			group_take_words(group, site, words);
}

void layout_close(const struct layout *layout, struct own_counters *own)
{
	for (size_t i = layout->count; i-- > 0;) {
		struct own_counter *const counter = &own->items[i];

		pages_free(&counter->pages);
		if (counter->identity && fd_identity(counter->fd) == counter->identity)
			syscall(SYS_close, counter->fd);
		*counter = (struct own_counter){ 0 };
	}
}

/* Half of the quickest system call. A tracepoint must see the same calls in every reading. */
static uint64_t measure_trust(const struct layout *layout, const struct own_counters *own)
{
	enum { TRIALS = 3 };
	uint64_t least = UINT64_MAX;

	for (size_t i = 0; i < layout->count; i++)
		if (layout->counters[i].is_traced)
			return 0;
	for (int trial = 0; layout->count && trial < TRIALS; trial++) {
		const uint64_t start = monotonic_ns();

		fd_identity(own->items[0].fd);

		const uint64_t taken = monotonic_ns() - start;

		least = MIN(least, taken);
	}
	return least / 2;
}

int layout_open(const struct layout *layout, struct own_counters *own)
{
	struct own_counter *leader = own->items;

	for (size_t i = 0; i < layout->count; i++) {
		const struct layout_counter *const counter = &layout->counters[i];
		struct open_request request = { .attr = counter->attr,
						.cpu = counter->cpu,
						.filter = *counter->filter ? counter->filter : NULL,
						.probe = counter->has_probe ? counter->probe : NULL,
						.leader = counter->read_words ? -1 : leader->fd };
		const int fd = request_open(&request);

		if (fd < 0) {
			layout_close(layout, own);
			return fd;
		}
		own->items[i].fd = fd_move_aside(fd, F_DUPFD_CLOEXEC);
		own->items[i].identity = fd_identity(own->items[i].fd);
		if (counter->read_words)
			leader = &own->items[i];
		if (counter->is_core)
			pages_add(&leader->pages, (size_t)(&own->items[i] - leader),
				  own->items[i].fd);
		else
			pages_free(&leader->pages);
	}
	own->trusted_ns = measure_trust(layout, own);
	for (size_t i = 0; i < layout->count; i++)
		if (layout->counters[i].read_words)
			ioctl(own->items[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	return 0;
}

static int read_from_kernel(const struct own_counter *leader, bool is_trusted, uint64_t *words,
			    size_t count)
{
	if (!is_trusted && fd_identity(leader->fd) != leader->identity)
		return -EBADF;

	const long length = syscall(SYS_read, leader->fd, words, count * sizeof(*words));

	/* A pinned group without a place gives nothing, and one that lost a member too little. */
	if (length != (long)(count * sizeof(*words)))
		return length ? -EBADF : -EIO;
	pages_note_times(leader->pages, words);
	return 0;
}

/*
 * A descriptor is checked before each read, unless the last one was too recent for the program to
 * have made a system call since.
 */
int layout_read(const struct layout *layout, struct own_counters *own, uint64_t now,
		uint64_t *words)
{
	const bool is_recent = now - own->read_at < own->trusted_ns;
	bool has_called = false;

	for (size_t i = 0; i < layout->count; i++) {
		struct own_counter *const counter = &own->items[i];
		const size_t count = layout->counters[i].read_words;
		const bool is_trusted = is_recent && counter->was_read;

		counter->was_read = count && !pages_read(counter->pages, words);

		const int result =
			counter->was_read ? read_from_kernel(counter, is_trusted, words, count) : 0;

		if (result < 0)
			return result;
		has_called |= counter->was_read;
		words += count;
	}
	if (has_called)
		own->read_at = monotonic_ns();
	return 0;
}
