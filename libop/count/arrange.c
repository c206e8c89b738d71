/* SPDX-License-Identifier: MIT */
/* Which counters share a group. It asks the kernel what fits, by opening them on the caller. */
#include "count/probes.h"

#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Whether its PMU may run out of counters. */
static bool counter_competes(const struct open_counter *counter)
{
	return counter_is_core(counter) || counter->term->machine_wide;
}

static bool counters_share_pmu(const struct open_counter *left, const struct open_counter *right)
{
	return strcmp(opev_counter_pmu(left->planned), opev_counter_pmu(right->planned)) == 0;
}

static struct open_request trial_request(const struct open_counter *counter, int leader)
{
	struct open_request request = { .attr = counter->attr, .cpu = -1, .leader = leader };
	struct perf_event_attr *const attr = &request.attr;

	if (counter->term->machine_wide) {
		request.pid = -1;
		request.cpu = counter->cpus.items[0];
	} else {
		attr->exclude_user = 0;
		attr->exclude_kernel = attr->exclude_hv = 1;
	}
	attr->inherit = attr->pinned = 0;
	attr->exclusive &= leader < 0;
	attr->disabled = leader < 0;
	/* Arm's check leaves out a disabled leader, unless it waits for exec. */
	attr->enable_on_exec = leader < 0 && request.pid == 0;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	return request;
}

int trial_open(const struct open_counter *counter)
{
	return request_try(trial_request(counter, -1));
}

/* Groups for one PMU and its CPUs, open on the caller. */
struct trial {
	const struct open_counter *first;
	LIST_OF(int) fds, leaders;
};

/* Returns whether the counters, and `extra` if it is not NULL, opened as one group. */
static bool add_group(struct open_groups *groups, struct trial *trial,
		      const struct open_group *group, const struct open_counter *extra)
{
	int leader = -1;

	for (size_t i = 0; i < group->members.count + (extra != NULL); i++) {
		struct open_request request = trial_request(
			i < group->members.count ? group->members.items[i] : extra, leader);

		if (LIST_ADD(&groups->arena, &trial->fds, (int){ -1 }) < 0)
			return false;

		const int fd = trial->fds.items[trial->fds.count - 1] = request_open(&request);

		if (fd < 0)
			return false;
		leader = i ? leader : fd;
	}
	LIST_ADD(&groups->arena, &trial->leaders, leader);
	return true;
}

/* Groups that take turns would each be enabled for longer than they run. */
static bool all_run(const struct trial *trial)
{
	bool running = true;

	LIST_FOR_EACH(int, leader, &trial->leaders)
		ioctl(*leader, PERF_EVENT_IOC_ENABLE, 0);
	LIST_FOR_EACH(int, leader, &trial->leaders) {
		struct opev_reading reading;

		running &= read(*leader, &reading, sizeof(reading)) > 0 && reading.running > 0 &&
			   (trial->leaders.count == 1 || reading.running >= reading.enabled);
	}
	return running;
}

/* A group for one kind of core runs only there, so the caller goes there and comes back. */
static bool all_run_on_their_cpus(const struct open_groups *groups, const struct trial *trial)
{
	const struct ids *const cpus = &trial->first->cpus;
	cpu_set_t before, wanted;

	if (trial->first->term->machine_wide || ids_equal(cpus, &groups->scope->online))
		return all_run(trial);
	CPU_ZERO(&wanted);
	for (size_t i = 0; i < cpus->count; i++)
		CPU_SET((size_t)cpus->items[i], &wanted);
	/* If it may not, the kernel's own check is all that there is. */
	if (sched_getaffinity(0, sizeof(before), &before) < 0 ||
	    sched_setaffinity(0, sizeof(wanted), &wanted) < 0)
		return true;

	const bool ran = all_run(trial);

	sched_setaffinity(0, sizeof(before), &before);
	return ran;
}

/* Closes the trial. It has passed if its groups `opened` and all run. */
static bool end_trial(const struct open_groups *groups, const struct trial *trial, bool opened)
{
	const bool passed = opened && all_run_on_their_cpus(groups, trial);

	for (size_t i = trial->fds.count; i-- > 0;)
		if (trial->fds.items[i] >= 0)
			close(trial->fds.items[i]);
	return passed;
}

/*
 * Whether the group and one more counter run together. Opening is not proof: the kernel checks a
 * group against an empty PMU, or not at all, and a watchdog may hold a counter.
 */
static bool trial_fits(struct open_groups *groups, const struct open_group *group,
		       const struct open_counter *counter)
{
	struct trial trial = { .first = counter };

	return end_trial(groups, &trial, add_group(groups, &trial, group, counter));
}

static bool competes_with(const struct open_group *group, const struct open_counter *counter)
{
	const struct open_counter *const leader = group->members.items[0];

	return counter_competes(leader) && counters_share_pmu(leader, counter);
}

bool groups_all_fit(struct open_groups *groups)
{
	bool fit = true;

	for (const struct open_group *first = groups->list; fit && first; first = first->next) {
		struct trial trial = { .first = first->members.items[0] };
		const struct open_group *group = groups->list;

		while (group != first && !competes_with(group, trial.first))
			group = group->next;
		/* Each PMU is tried once. A group that does not open is left to be refused. */
		if (group != first || !counter_competes(trial.first))
			continue;
		for (; group; group = group->next)
			if (competes_with(group, trial.first))
				add_group(groups, &trial, group, NULL);
		fit = end_trial(groups, &trial, true);
	}
	return fit;
}

/* Those that others need as a leader go first, and any core counter before a software one. */
enum turn { TURN_LEADERS, TURN_FOLLOWERS, TURN_CORE, TURN_REST, TURN_COUNT };

/* A follower counts in its leader's modes. */
static bool can_lead(const struct open_counter *leader, const struct open_counter *follower)
{
	const struct perf_event_attr *const its = &leader->attr, *const wanted = &follower->attr;

	return follower->leader_config && its->config == follower->leader_config &&
	       its->type == wanted->type && its->exclude_user == wanted->exclude_user &&
	       its->exclude_kernel == wanted->exclude_kernel &&
	       its->exclude_hv == wanted->exclude_hv && its->exclude_host == wanted->exclude_host &&
	       its->exclude_guest == wanted->exclude_guest;
}

static bool may_join(const struct open_group *group, const struct open_counter *counter)
{
	const struct open_counter *const leader = group->members.items[0];
	const struct open_term *const term = counter->term;
	/* The PMU has one counter for such a leader, so followers of every cluster share it. */
	bool is_near = counter->leader_config && !term->braces;

	for (size_t i = 0; i < group->members.count; i++)
		is_near |= group->members.items[i]->term->cluster == term->cluster;
	if (!is_near || (counter->leader_config && !can_lead(leader, counter)) ||
	    !ids_equal(&leader->cpus, &counter->cpus) || leader->term->on_tasks != term->on_tasks ||
	    leader->term->machine_wide != term->machine_wide ||
	    leader->attr.inherit != counter->attr.inherit)
		return false;
	if (!term->braces && (leader->attr.pinned != counter->attr.pinned ||
			      leader->attr.exclusive != counter->attr.exclusive))
		return false;
	if (counter_competes(counter))
		return counters_share_pmu(leader, counter);
	/* In a hardware group a software counter would take turns too, and no longer be exact. */
	return term->braces || !counter_is_core(leader);
}

/* Starts a group with a leader that nobody asked for. It has a term of its own, for its refusal. */
static void make_leader(struct open_groups *groups, struct open_group **list,
			const struct open_counter *follower)
{
	static const struct opev_counter dummy = { .attr = { .type = PERF_TYPE_SOFTWARE,
							     .config = PERF_COUNT_SW_DUMMY } };
	struct open_counter *const leader = arena_copy(&groups->arena, follower, sizeof(*follower));
	struct open_term *const term = arena_copy(&groups->arena, follower->term, sizeof(*term));

	if (!leader || !term)
		return;
	leader->attr = attr_of_leader(follower->attr, follower->leader_config);
	if (!follower->leader_config) {
		leader->planned = &dummy;
		leader->attr.type = dummy.attr.type;
		leader->attr.config = dummy.attr.config;
		leader->attr.config1 = leader->attr.config2 = 0;
		leader->attr.exclude_kernel = 1;
	}
	leader->leader_config = 0;
	leader->is_made_up = true;
	leader->term = term;
	term->counters = leader;
	term->count = 1;
	group_new(groups, list, leader);
}

/*
 * Whenever anyone starts a counter, the kernel puts back that PMU's groups, even halfway through
 * serving a hit. If that changes the order of two counters of one tracepoint, one sees the hit
 * twice or never. States are followed in the software PMU, so a dummy leader takes the others there
 * too.
 */
static bool needs_dummy(const struct open_groups *groups, const struct open_counter *counter)
{
	const bool is_tracepoint = counter->attr.type == PERF_TYPE_TRACEPOINT ||
				   probe_tracepoint(groups, counter->planned);

	for (const struct open_term *term = groups->terms; term; term = term->next)
		if (is_tracepoint && !groups->has_rings && is_stateful(term->planned))
			return true;
	return false;
}

static void arrange_counter(struct open_groups *groups, struct open_counter *counter)
{
	const bool needs_trial = !counter->term->braces && counter_competes(counter);
	struct open_group **at = &groups->list;

	while (*at &&
	       !(may_join(*at, counter) && (!needs_trial || trial_fits(groups, *at, counter))))
		at = &(*at)->next;
	if (!*at && (counter->leader_config || needs_dummy(groups, counter)))
		make_leader(groups, at, counter);
	if (*at)
		LIST_ADD(&groups->arena, &(*at)->members, counter);
	else
		group_new(groups, at, counter);
}

static enum turn turn_of(const struct open_groups *groups, const struct open_counter *counter)
{
	if (!counter_is_core(counter))
		return TURN_REST;
	if (counter->leader_config)
		return TURN_FOLLOWERS;
	for (const struct open_term *term = groups->terms; term; term = term->next)
		for (size_t i = 0; i < term->count; i++)
			if (can_lead(counter, &term->counters[i]))
				return TURN_LEADERS;
	return TURN_CORE;
}

/* To be counted, a stateful term is opened by whoever follows the states, in groups of their own.
 */
static bool is_arranged(const struct open_groups *groups, const struct open_term *term)
{
	return !term->refusal.cause && (groups->has_rings || !is_stateful(term->planned));
}

void groups_arrange(struct open_groups *groups)
{
	for (enum turn turn = 0; turn < TURN_COUNT; turn++)
		for (const struct open_term *term = groups->terms; term; term = term->next)
			for (size_t i = 0; is_arranged(groups, term) && i < term->count; i++)
				if (term->counters[i].cpus.count &&
				    turn_of(groups, &term->counters[i]) == turn)
					arrange_counter(groups, &term->counters[i]);
}
