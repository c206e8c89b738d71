/* SPDX-License-Identifier: MIT */
/* Which counters share a group. */
#include "count/trial.h"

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

static bool has_cluster(const struct open_group *group, unsigned cluster)
{
	for (size_t i = 0; i < group->members.count; i++)
		if (group->members.items[i]->term->cluster == cluster)
			return true;
	return false;
}

static bool may_join(const struct open_group *group, const struct open_counter *counter)
{
	const struct open_counter *const leader = group->members.items[0];
	const struct open_term *const term = counter->term;
	/* The PMU has one counter for such a leader, so followers of every cluster share it. */
	const bool any_cluster = counter->leader_config && !term->braces;

	if ((!any_cluster && !has_cluster(group, term->cluster)) ||
	    (counter->leader_config && !can_lead(leader, counter)) ||
	    !ids_equal(&leader->cpus, &counter->cpus) || leader->term->on_tasks != term->on_tasks ||
	    leader->term->machine_wide != term->machine_wide)
		return false;
	if (leader->attr.inherit != counter->attr.inherit)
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
	struct open_counter *const leader = arena_copy(&groups->arena, follower, sizeof(*follower));
	struct open_term *const term = arena_copy(&groups->arena, follower->term, sizeof(*term));

	if (!leader || !term)
		return;
	leader->attr = attr_of_leader(follower->attr, follower->leader_config);
	leader->leader_config = 0;
	leader->is_made_up = true;
	leader->term = term;
	term->counters = leader;
	term->count = 1;
	group_new(groups, list, leader);
}

static void arrange_counter(struct open_groups *groups, struct open_counter *counter)
{
	const bool needs_trial = !counter->term->braces && counter_competes(counter);
	struct open_group **at = &groups->list;

	while (*at &&
	       !(may_join(*at, counter) && (!needs_trial || trial_fits(groups, *at, counter))))
		at = &(*at)->next;
	if (!*at && counter->leader_config)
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

void groups_arrange(struct open_groups *groups)
{
	for (enum turn turn = 0; turn < TURN_COUNT; turn++)
		for (const struct open_term *term = groups->terms; term; term = term->next)
			for (size_t i = 0; !term->refusal.cause && i < term->count; i++)
				if (term->counters[i].cpus.count &&
				    turn_of(groups, &term->counters[i]) == turn)
					arrange_counter(groups, &term->counters[i]);
}
