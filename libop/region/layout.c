/* SPDX-License-Identifier: MIT */
#include "region/layout.h"

#include <stdio.h>
#include <sys/ioctl.h>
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

void layout_close(const int *fds, size_t count)
{
	while (count-- > 0)
		syscall(SYS_close, fds[count]);
}

int layout_open(const struct layout *layout, int *fds)
{
	int leader = -1;

	for (size_t i = 0; i < layout->count; i++) {
		const struct layout_counter *const counter = &layout->counters[i];
		struct open_request request = { .attr = counter->attr,
						.cpu = counter->cpu,
						.filter = *counter->filter ? counter->filter : NULL,
						.probe = counter->has_probe ? counter->probe : NULL,
						.leader = counter->read_words ? -1 : leader };

		fds[i] = request_open(&request);
		if (fds[i] < 0) {
			layout_close(fds, i);
			return fds[i];
		}
		if (counter->read_words)
			leader = fds[i];
	}
	for (size_t i = 0; i < layout->count; i++)
		if (layout->counters[i].read_words)
			ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
	return 0;
}

int layout_read(const struct layout *layout, const int *fds, uint64_t *words)
{
	for (size_t i = 0; i < layout->count; i++) {
		const size_t count = layout->counters[i].read_words;
		const size_t size = count * sizeof(*words);

		if (count && syscall(SYS_read, fds[i], words, size) != (long)size)
			return -EIO;
		words += count;
	}
	return 0;
}
