/* SPDX-License-Identifier: MIT */
#include "state/watch.h"

#include <sys/ioctl.h>
#include <sys/param.h>

enum {
	KIB = 1024,
	/* A CPU's ring, and all the rings together. Context switches come slower than marks. */
	MARKS_RING_BYTES = 8 * KIB * KIB,
	WAITS_RING_BYTES = 2 * KIB * KIB,
	ALL_RINGS_BYTES = 128 * KIB * KIB,
	SHARED_RING_BYTES = 256 * KIB,
	LEAST_RING_BYTES = 8 * KIB,
	/* The words of the largest record but for its counts: a thread's start, or a sample. */
	RECORD_WORDS = 10,
};

#define SOFTWARE(name_, code)                                                                      \
	{                                                                                          \
		.name = (name_), .modes = OPEV_MODE_ALL, .scale = 1, .counters = {                 \
			(struct opev_counter[]){                                                   \
				{ .attr = { .type = PERF_TYPE_SOFTWARE, .config = (code) } } },    \
			1                                                                          \
		}                                                                                  \
	}

static const struct opev_term dummy = SOFTWARE("dummy", PERF_COUNT_SW_DUMMY);
static const struct opev_term switches =
	SOFTWARE("context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES);

static struct open_term *new_term(struct watch *watch, const struct opev_term *planned)
{
	struct open_term *const term =
		term_new(watch->groups, planned, &watch->groups->scope->cpus);

	if (term)
		term->cgroup = watch->cgroup;
	return term;
}

static void add_member(struct watch *watch, struct member member)
{
	if (member.term)
		LIST_ADD(&watch->groups->arena, &watch->members, member);
}

static void add_mark(struct watch *watch, enum role role, size_t track,
		     const struct opev_counter *counter)
{
	const struct state *const state = watch->episodes.tracks.items[track].state;
	struct opev_term *const planned = NEW(watch->groups, struct opev_term, 1);

	if (!planned)
		return;
	*planned = dummy;
	planned->name = state->name;
	planned->counters.items = arena_copy(&watch->groups->arena, counter, sizeof(*counter));
	if (planned->counters.items)
		add_member(watch, (struct member){ role, track, new_term(watch, planned),
						   STACK_REGISTER != 0 && state->nests &&
							   state->begin->native.only_mode !=
								   OPEV_MODE_KERNEL });
}

/* The kernel serves the later of two samplers of an event first, so a begin goes after its ends. */
static void list_members(struct watch *watch)
{
	watch->members.count = 0;
	add_member(watch, (struct member){ ROLE_LEADER, .term = new_term(watch, &dummy) });
	for (size_t i = 0; i < watch->counters.count; i++)
		add_member(watch,
			   (struct member){ ROLE_COUNTER, .term = watch->counters.items[i] });
	for (size_t i = 0; i < watch->episodes.tracks.count; i++) {
		const struct state *const state = watch->episodes.tracks.items[i].state;

		LIST_FOR_EACH(struct opev_counter, end, &state->ends)
			add_mark(watch, ROLE_END, i, end);
		if (!state->waits)
			add_mark(watch, ROLE_BEGIN, i, state->begin);
	}
	if (watch->counters.count)
		add_member(watch,
			   (struct member){ ROLE_SWITCH, .term = new_term(watch, &switches) });
	watch->record_bytes = (RECORD_WORDS + watch->members.count) * sizeof(uint64_t);
}

static bool has_hardware(const struct watch *watch)
{
	bool found = false;

	for (size_t i = 0; i < watch->counters.count; i++)
		found |= counter_is_core(watch->counters.items[i]->counters);
	return found;
}

/* For waits, and to tell how much of an episode was spent on a CPU, where marks have their cost. */
static bool needs_switches(const struct watch *watch)
{
	bool found = false;

	LIST_FOR_EACH(struct track, track, &watch->episodes.tracks)
		found |= track->state->waits || track->floor_ns;
	return found;
}

/*
 * A group that took turns on the PMU would miss begins and ends, so it is pinned. So is one of
 * software events, which then stays put when others start: see needs_dummy().
 */
static void set_attr(const struct watch *watch, const struct member *member,
		     struct perf_event_attr *attr)
{
	attr->use_clockid = 1;
	attr->clockid = CLOCK_MONOTONIC;
	attr->pinned = member->role == ROLE_LEADER;
	attr->exclusive = 0;
	if (member->role == ROLE_COUNTER)
		return;
	attr->sample_id_all = 1;
	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
	if (member->role == ROLE_LEADER) {
		attr->task = attr->comm = attr->comm_exec = 1;
		attr->mmap = watch_is_on_cpus(watch);
		attr->context_switch = needs_switches(watch);
		return;
	}
	attr->sample_period = 1;
	attr->sample_type |= (watch->counters.count ? PERF_SAMPLE_READ : 0U) |
			     (member->has_stack ? PERF_SAMPLE_REGS_USER : 0U);
	attr->sample_regs_user = member->has_stack ? STACK_REGISTER : 0;
}

/* Where a kind of core lacks a counter, the leader's dummy keeps its place in the samples. */
static struct open_counter *counter_on(struct watch *watch, const struct member *member, int cpu)
{
	const struct open_counter *const leader = watch->members.items->term->counters;
	const struct open_counter *model = leader;

	for (size_t i = 0; i < member->term->count; i++)
		if (ids_has(&member->term->counters[i].cpus, cpu))
			model = &member->term->counters[i];

	struct open_counter *const counter =
		arena_copy(&watch->groups->arena, model, sizeof(*model));

	if (counter && model == leader)
		counter->attr.exclude_kernel = counter->attr.exclude_hv = 1;
	if (counter)
		set_attr(watch, member, &counter->attr);
	return counter;
}

/* A group of the first so many members. NULL if memory has run out. */
static struct open_group *new_group(struct watch *watch, int cpu, size_t members)
{
	struct open_groups *const groups = watch->groups;
	struct open_counter *const leader = counter_on(watch, watch->members.items, cpu);
	struct open_group *const group =
		leader ? group_new(groups, &groups->helpers, leader) : NULL;

	if (!group)
		return NULL;
	for (size_t i = 1; i < members; i++)
		LIST_ADD(&groups->arena, &group->members,
			 counter_on(watch, &watch->members.items[i], cpu));
	group->threads = watch_is_on_cpus(watch) ? any_site : groups->threads;
	ids_add(&groups->arena, &group->cpus, cpu);
	leader->cpus = group->cpus;
	return groups->arena.has_failed ? NULL : group;
}

static struct watch_failure explain(struct watch *watch, const struct open_failure *failure,
				    int result)
{
	const struct member *const member = &watch->members.items[failure->member];
	struct open_request plain = failure->request;

	plain.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_READ;
	if (result == -EINVAL && plain.attr.inherit &&
	    plain.attr.sample_type != failure->request.attr.sample_type && request_try(plain) == 0)
		return (struct watch_failure){
			REFUSAL(ON_TASKS,
				"before Linux 6.12, an event cannot be kept to a state in tasks "
				"that may start others",
				"count their cgroup, whole CPUs or a list of threads"),
			.is_counters = true
		};

	struct opev_refusal refusal = refusal_explain(watch->groups, &failure->request, result);

	if (refusal.kind == OPEV_REFUSED_NO_ROOM && member->role == ROLE_COUNTER)
		refusal = REFUSAL(NO_ROOM,
				  "the events that are kept to states do not all fit on the PMU",
				  "keep fewer to states; they cannot take turns");
	return (struct watch_failure){ refusal, member->role == ROLE_LEADER ? NULL : member,
				       member->role == ROLE_SWITCH };
}

static struct watch_failure open_cpu(struct watch *watch, int number)
{
	struct open_groups *const groups = watch->groups;
	struct watched_cpu cpu = {
		.group = new_group(watch, number, watch->members.count),
		.stopwatch = has_hardware(watch) ? new_group(watch, number, 1) : NULL,
		.counts = NEW(groups, uint64_t, watch->counters.count + 1),
	};
	struct open_failure failure = { 0 };

	if (groups->arena.has_failed || LIST_ADD(&groups->arena, &watch->cpus, cpu) < 0)
		return (struct watch_failure){ .refusal = REFUSAL(OTHER, "out of memory", NULL) };

	int result = group_open(groups, cpu.group, &failure);

	if (result == 0 && cpu.stopwatch) {
		struct perf_event_attr *const attr = &cpu.stopwatch->members.items[0]->attr;

		attr->pinned = attr->task = attr->comm = attr->mmap = attr->context_switch = 0;
		result = group_open(groups, cpu.stopwatch, &failure);
	}
	if (groups->arena.has_failed)
		return (struct watch_failure){ .refusal = REFUSAL(OTHER, "out of memory", NULL) };
	return result < 0 ? explain(watch, &failure, result) : (struct watch_failure){ 0 };
}

/* The leader of the first thread that has not ended; or -1. */
static int ring_owner(const struct watched_cpu *cpu)
{
	for (size_t site = 0; site < group_site_count(cpu->group); site++)
		if (cpu->group->members.items[0]->fds[site] >= 0)
			return cpu->group->members.items[0]->fds[site];
	return -1;
}

static void unmap_rings(struct watch *watch)
{
	for (size_t i = 0; i < watch->cpus.count; i++)
		ring_unmap(&watch->cpus.items[i].ring);
}

/* As large as the limit on locked memory lets them be. */
static int map_rings(struct watch *watch, size_t sharers)
{
	size_t bytes = watch->members.count > 1 ? MARKS_RING_BYTES : WAITS_RING_BYTES;
	int result;

	while (bytes > SHARED_RING_BYTES && bytes > ALL_RINGS_BYTES / sharers / watch->cpus.count)
		bytes /= 2;
	do {
		unmap_rings(watch);
		result = 0;
		for (size_t i = 0; result == 0 && i < watch->cpus.count; i++)
			if (ring_owner(&watch->cpus.items[i]) >= 0)
				result = ring_map(&watch->cpus.items[i].ring,
						  ring_owner(&watch->cpus.items[i]), bytes);
	} while ((result == -EPERM || result == -ENOMEM) && (bytes /= 2) >= LEAST_RING_BYTES);
	return result;
}

/* Ids rise in the order of opening, which this follows. */
static int connect_cpu(struct watch *watch, struct watched_cpu *cpu)
{
	const int owner = ring_owner(cpu);

	for (size_t site = 0; site < group_site_count(cpu->group); site++)
		for (size_t i = 0; i < watch->members.count; i++) {
			struct origin origin = { .site = site, .member = &watch->members.items[i] };
			const int fd = cpu->group->members.items[i]->fds[site];

			if (fd < 0 || origin.member->role == ROLE_COUNTER)
				continue;
			if (ioctl(fd, PERF_EVENT_IOC_ID, &origin.id) < 0 ||
			    (fd != owner && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, owner) < 0))
				return -errno;
			if (LIST_ADD(&watch->groups->arena, &cpu->origins, origin) < 0)
				return -ENOMEM;
		}
	return 0;
}

static void start(struct watch *watch)
{
	if (watch->groups->awaits_exec)
		return;
	LIST_FOR_EACH(struct watched_cpu, cpu, &watch->cpus) {
		group_switch(cpu->group, true);
		if (cpu->stopwatch)
			group_switch(cpu->stopwatch, true);
	}
	watch_take_census(watch, watch_now(watch));
}

struct watch_failure watch_open(struct watch *watch, size_t sharers)
{
	struct open_groups *const groups = watch->groups;
	const struct ids *const cpus = &groups->scope->online;
	struct watch_failure failure = { 0 };

	list_members(watch);
	watch->clock_offset_ns = clock_offset_ns();
	watch->unsplit = arena_alloc(&groups->arena, watch->record_bytes);
	watch->episodes.counters = watch->counters.count;
	watch->episodes.spare_words =
		watch_is_on_cpus(watch) ? 0 : cpus->count * watch->counters.count;
	LIST_FOR_EACH(struct member, member, &watch->members)
		if (member->term->refusal.cause)
			return (struct watch_failure){ .refusal = member->term->refusal,
						       .member = member };
	if (groups->arena.has_failed)
		return (struct watch_failure){ .refusal = REFUSAL(OTHER, "out of memory", NULL) };
	for (size_t i = 0; !failure.refusal.cause && i < cpus->count; i++)
		failure = open_cpu(watch, cpus->items[i]);

	int result = failure.refusal.cause ? 0 : map_rings(watch, sharers);

	for (size_t i = 0; !failure.refusal.cause && result == 0 && i < watch->cpus.count; i++)
		result = connect_cpu(watch, &watch->cpus.items[i]);
	if (result < 0)
		failure.refusal =
			REFUSAL(OTHER,
				arena_printf(&groups->arena, "no buffer for a state's records: %s",
					     strerror(-result)),
				"raise kernel.perf_event_mlock_kb or 'ulimit -l'");
	if (failure.refusal.cause || result < 0)
		watch_close(watch);
	else
		start(watch);
	return failure;
}

void watch_close(struct watch *watch)
{
	unmap_rings(watch);
	LIST_FOR_EACH(struct watched_cpu, cpu, &watch->cpus) {
		group_close(cpu->group);
		if (cpu->stopwatch)
			group_close(cpu->stopwatch);
	}
	watch->cpus.count = 0;
	episodes_forget_threads(&watch->episodes);
}

/* Reads the group, and adds the time for which it has run. */
static const char *add_time(const struct open_group *group, uint64_t *time)
{
	const struct history *const history = group->members.items[0]->history;

	group_read(group);
	for (size_t site = 0; site < group_site_count(group); site++) {
		if (history[site].now.fault)
			return history[site].now.fault;
		*time += history[site].now.reading.running;
	}
	return NULL;
}

/* A child's pinned group that loses its place says nothing, and only its time shows it. */
const char *watch_fault(const struct watch *watch)
{
	enum { SKEW_PARTS = 100 };
	uint64_t due = 0, ran = 0;
	const char *fault = NULL;

	LIST_FOR_EACH(struct watched_cpu, cpu, &watch->cpus) {
		if (!fault && cpu->stopwatch)
			fault = add_time(cpu->stopwatch, &due);
		if (!fault && (cpu->stopwatch || watch_is_on_cpus(watch)))
			fault = add_time(cpu->group, &ran);
	}
	if (!fault && ran < due - due / SKEW_PARTS)
		return "the PMU had no counter free for an event that is kept to a state, and so "
		       "begins and ends were missed; pin fewer events";
	return fault;
}

uint64_t watch_patience_ns(const struct watch *watch)
{
	/* Several times the pace of a thread that does nothing else. */
	const uint64_t ns_per_record = watch->members.count > 1 ? 100 : 1000;
	uint64_t ns = 50 * NS_PER_MS;

	LIST_FOR_EACH(struct watched_cpu, cpu, &watch->cpus)
		if (cpu->ring.size)
			ns = MIN(ns, cpu->ring.size / watch->record_bytes * ns_per_record);
	return MAX(ns, NS_PER_MS);
}
