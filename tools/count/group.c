/* SPDX-License-Identifier: MIT */
#include "tools/count/group.h"

#include "tools/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* What a read gives, in 64-bit words. Without PERF_FORMAT_GROUP the count comes first. */
enum { WORD_ENABLED = 1, WORD_RUNNING, WORD_COUNTS };

#define WENT_OFFLINE                                                                               \
	"a CPU went offline or was suspended, which stops its counters for good; count again, or " \
	"see the other CPUs with -c"

static void append(struct group *group, struct meter *meter)
{
	group->members = cli_must(reallocarray(group->members, group->count + 1, sizeof(void *)));
	group->members[group->count++] = meter;
}

static struct group *insert_group(struct group **at, struct meter *leader)
{
	struct group *const group = cli_must(calloc(1, sizeof(*group)));

	append(group, leader);
	group->next = *at;
	*at = group;
	return group;
}

static bool may_join(const struct meter *leader, const struct meter *meter)
{
	const struct source *const source = meter->source;
	const bool same_pmu =
		strcmp(opev_counter_pmu(leader->counter), opev_counter_pmu(meter->counter)) == 0;

	if (leader->source->cluster != source->cluster || !ids_equal(&leader->cpus, &meter->cpus) ||
	    leader->source->machine_wide != source->machine_wide)
		return false;
	if (!source->braces && (leader->attr.pinned != meter->attr.pinned ||
				leader->attr.exclusive != meter->attr.exclusive))
		return false;
	if (meter_is_core(meter) || source->machine_wide)
		return same_pmu;
	/* A software counter is exact unless it shares a hardware group's turns. */
	return source->braces || !meter_is_core(leader);
}

/*
 * Tries the group and one more on opev itself. Opening is not proof: the kernel checks a group
 * against an empty PMU, and a watchdog may hold a counter.
 */
static bool fits(const struct group *group, const struct meter *meter, bool on_every_cpu)
{
	const size_t count = group->count + 1;
	int *const fds = counter_fds_new(count);
	uint64_t count_and_running[2] = { 0 };
	bool fitting = true;

	for (size_t i = 0; fitting && i < count; i++) {
		struct counter_request request = {
			.attr = i < group->count ? group->members[i]->attr : meter->attr,
			.cpu = -1,
			.leader = fds[0],
		};

		request.attr.exclude_user = request.attr.pinned = request.attr.exclusive = 0;
		request.attr.exclude_kernel = request.attr.exclude_hv = 1;
		/* Arm's check leaves out a disabled leader, unless it waits for exec. */
		request.attr.disabled = request.attr.enable_on_exec = i == 0;
		request.attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
		fds[i] = counter_open(&request);
		fitting = fds[i] >= 0;
	}
	/* opev may be on another kind of core, where the group would not run anyway. */
	if (fitting && on_every_cpu) {
		counter_fds_enable(fds, 1);
		fitting = read(fds[0], count_and_running, sizeof(count_and_running)) > 0 &&
			  count_and_running[1] > 0;
	}
	counter_fds_free(fds, count);
	return fitting;
}

static void arrange_meter(struct group **list, const struct sources *sources, struct meter *meter)
{
	const bool on_every_cpu = meter->source->meter_count == 1 && !meter->source->only_cpus &&
				  ids_equal(&meter->cpus, &sources->online);

	for (; *list; list = &(*list)->next) {
		struct group *const group = *list;

		if (may_join(group->members[0], meter) &&
		    (meter->source->braces || !meter_is_core(meter) ||
		     fits(group, meter, on_every_cpu))) {
			append(group, meter);
			return;
		}
	}
	insert_group(list, meter);
}

struct group *groups_arrange(const struct sources *sources)
{
	struct group *list = NULL;

	/* Core counters go first, so that they lead. */
	for (int core = 1; core >= 0; core--) {
		for (struct source *source = sources->first; source; source = source->next) {
			for (size_t i = 0; !source->refusal.cause && i < source->meter_count; i++) {
				struct meter *const meter = &source->meters[i];

				if (meter->cpus.count && meter_is_core(meter) == core)
					arrange_meter(&list, sources, meter);
			}
		}
	}
	return list;
}

void group_remove(struct group *group, size_t member, bool keep)
{
	if (keep)
		insert_group(&group->next, group->members[member]);
	group->count--;
	memmove(group->members + member, group->members + member + 1,
		(group->count - member) * sizeof(void *));
}

/* Returns NULL, or why there is no reading. */
static const char *read_words(int fd, uint64_t *words, size_t size)
{
	/* A group is unreadable for the moment that a child takes to fork or to exit. */
	enum { TRIES = 200, PAUSE_NS = 500 * 1000 };
	ssize_t length = read(fd, words, size);

	for (int i = 0; length < 0 && errno == ECHILD && i < TRIES; i++) {
		nanosleep(&(struct timespec){ .tv_nsec = PAUSE_NS }, NULL);
		length = read(fd, words, size);
	}
	if (length == 0)
		return "it is pinned, and the PMU had no counter free for it; pin fewer events";
	if (length < 0 && errno == ECHILD)
		return "a child started while its group was being opened; attach again";
	if (length < 0)
		return "the kernel would not give its count";
	/* Taking a CPU offline breaks its groups up. */
	return length == (ssize_t)size ? NULL : WENT_OFFLINE;
}

void group_fault(const struct group *group, size_t place, const char *fault)
{
	for (size_t i = 0; i < group->count; i++)
		group->members[i]->history[place].now.fault = fault;
}

static void read_place(const struct group *group, size_t place)
{
	const bool alone = group->count == 1;
	const size_t size = (WORD_COUNTS + (alone ? 0 : group->count)) * sizeof(uint64_t);
	uint64_t *const words = cli_must(calloc(1, size));
	const char *const fault = read_words(group->fds[place], words, size);

	group_fault(group, place, fault);
	for (size_t i = 0; !fault && i < group->count; i++) {
		struct tally *const now = &group->members[i]->history[place].now;

		now->reading = (struct opev_reading){
			.count = words[alone ? 0 : WORD_COUNTS + i],
			.enabled = words[WORD_ENABLED],
			.running = words[WORD_RUNNING],
		};
		now->due = group->witness ? group->witness->times[place] : 0;
	}
	free(words);
}

void group_read(const struct group *group)
{
	for (size_t place = 0; place < group->places.count; place++)
		if (group->fds[place] >= 0)
			read_place(group, place);
}

void group_check_cpus(const struct group *group, uint64_t ns)
{
	/* The counters' clock may be as coarse as a tick. */
	enum { SLACK_NS = 20 * 1000 * 1000 };

	for (size_t place = 0; place < group->places.count; place++) {
		const struct tally *const now = &group->members[0]->history[place].now;
		const uint64_t enabled = now->reading.enabled;

		if (now->fault || enabled + SLACK_NS >= ns)
			continue;
		/* It may also drift from opev's, but then it still moves. */
		read_place(group, place);
		if (!now->fault && now->reading.enabled == enabled)
			group_fault(group, place, WENT_OFFLINE);
	}
}

void group_close(struct group *group)
{
	counter_fds_free(group->fds, group->count * group->places.count);
	group->fds = NULL;
	ids_free(&group->places);
}

void groups_free(struct group *list)
{
	while (list) {
		struct group *const next = list->next;

		group_close(list);
		free(list->members);
		free(list);
		list = next;
	}
}
