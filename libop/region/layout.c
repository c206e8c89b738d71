/* SPDX-License-Identifier: MIT */
#include "region/layout.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* One group at one site. Start with { 0 }. */
struct walk {
	const struct open_group *group;
	size_t site;
	size_t word; /* where it starts in a reading */
	bool past_stopwatches;
};

/* Stopwatches come first, as in any read: a group's tallies take in their times. */
static bool step(const struct open_groups *groups, struct walk *walk)
{
	if (walk->group) {
		walk->word += group_read_words(walk->group);
		if (++walk->site < group_site_count(walk->group))
			return true;
	}
	walk->site = 0;
	do {
		walk->group = walk->group ? walk->group->next : groups->stopwatches;
		if (!walk->group && !walk->past_stopwatches) {
			walk->group = groups->list;
			walk->past_stopwatches = true;
		}
	} while (walk->group && !walk->group->is_open);
	return walk->group;
}

struct layout_size layout_measure(const struct open_groups *groups)
{
	struct walk walk = { 0 };
	size_t counters = 0;

	while (step(groups, &walk))
		counters += walk.group->members.count;
	return (struct layout_size){
		sizeof(struct layout) + counters * sizeof(struct layout_counter), walk.word
	};
}

void layout_describe(const struct open_groups *groups, struct layout *layout)
{
	for (struct walk walk = { 0 }; step(groups, &walk);) {
		const struct open_group *const group = walk.group;

		for (size_t i = 0; i < group->members.count; i++) {
			const struct open_request request =
				group_request(groups, group, i, walk.site);

			struct layout_counter *const counter = &layout->counters[layout->count++];

			*counter = (struct layout_counter){
				.attr = request.attr,
				.cpu = request.cpu,
				.count_word = (uint32_t)(walk.word + group_count_word(group, i)),
				.read_words = i == 0 ? (uint32_t)group_read_words(group) : 0,
				.is_traced =
					request.attr.type == PERF_TYPE_TRACEPOINT || request.probe,
				.has_probe = request.probe,
			};
			snprintf(counter->probe, sizeof(counter->probe), "%s",
				 request.probe ? request.probe : "");
			snprintf(counter->filter, sizeof(counter->filter), "%s",
				 request.filter ? request.filter : "");
		}
	}
}

void layout_load(const struct open_groups *groups, const uint64_t *words)
{
	for (struct walk walk = { 0 }; step(groups, &walk);)
		group_take_words(walk.group, walk.site, words + walk.word);
}

static void close_first(const int *fds, size_t count)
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
			close_first(fds, i);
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

void layout_close(const struct layout *layout, const int *fds)
{
	close_first(fds, layout->count);
}
