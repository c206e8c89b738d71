/* SPDX-License-Identifier: MIT */
#include "region/replica.h"

#include "count/group.h"
#include "count/results.h"

#include <errno.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* One group at one site. Start with { 0 }. */
struct walk {
	const struct group *group;
	size_t site;
	size_t word; /* where it starts in a reading */
	bool past_witnesses;
};

/* Witnesses come first, as in any read: a group's tallies take in their times. */
static bool step(const struct opev_meter *meter, struct walk *walk)
{
	if (walk->group) {
		walk->word += group_read_words(walk->group);
		if (++walk->site < group_site_count(walk->group))
			return true;
	}
	walk->site = 0;
	do {
		walk->group = walk->group ? walk->group->next : meter->witnesses;
		if (!walk->group && !walk->past_witnesses) {
			walk->group = meter->groups;
			walk->past_witnesses = true;
		}
	} while (walk->group && !walk->group->is_open);
	return walk->group;
}

int replica_measure(const struct opev_meter *meter, struct replica_size *size)
{
	struct walk walk = { 0 };

	if (!meter->is_open || !meter_has(meter, OPEV_METER_REGIONS) ||
	    meter->opts.target != OPEV_TARGET_THREADS || meter->tasks.count)
		return -EINVAL;
	size->bytes = sizeof(struct replica);
	while (step(meter, &walk))
		size->bytes += walk.group->members.count * sizeof(struct replica_counter);
	size->words = walk.word;
	return 0;
}

void replica_describe(const struct opev_meter *meter, struct replica *replica)
{
	for (struct walk walk = { 0 }; step(meter, &walk);) {
		const struct group *const group = walk.group;

		for (size_t i = 0; i < group->members.count; i++) {
			const struct request request = group_request(meter, group, i, walk.site);

			struct replica_counter *const counter =
				&replica->counters[replica->count++];

			*counter = (struct replica_counter){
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

void replica_load(struct opev_meter *meter, const uint64_t *words, uint64_t elapsed_ns)
{
	for (struct walk walk = { 0 }; step(meter, &walk);)
		group_take_words(walk.group, walk.site, words + walk.word);
	meter->read_ns = elapsed_ns;
	results_update(meter);
}

static void close_first(const int *fds, size_t count)
{
	while (count-- > 0)
		syscall(SYS_close, fds[count]);
}

int replica_open(const struct replica *replica, int *fds)
{
	int leader = -1;

	for (size_t i = 0; i < replica->count; i++) {
		const struct replica_counter *const counter = &replica->counters[i];
		struct request request = { .attr = counter->attr,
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
	for (size_t i = 0; i < replica->count; i++)
		if (replica->counters[i].read_words)
			ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
	return 0;
}

int replica_read(const struct replica *replica, const int *fds, uint64_t *words)
{
	for (size_t i = 0; i < replica->count; i++) {
		const size_t count = replica->counters[i].read_words;
		const size_t size = count * sizeof(*words);

		if (count && syscall(SYS_read, fds[i], words, size) != (long)size)
			return -EIO;
		words += count;
	}
	return 0;
}

void replica_close(const struct replica *replica, const int *fds)
{
	close_first(fds, replica->count);
}
