/* SPDX-License-Identifier: MIT */
#include "count/arrange.h"

#include "count/group.h"
#include "count/trial.h"

#include <string.h>

static bool may_join(const struct open_counter *leader, const struct open_counter *counter)
{
	const struct open_term *const term = counter->term;

	if (leader->term->cluster != term->cluster || !ids_equal(&leader->cpus, &counter->cpus) ||
	    leader->term->machine_wide != term->machine_wide)
		return false;
	if (!term->braces && (leader->attr.pinned != counter->attr.pinned ||
			      leader->attr.exclusive != counter->attr.exclusive))
		return false;
	if (counter_is_core(counter) || term->machine_wide)
		return strcmp(opev_counter_pmu(leader->planned),
			      opev_counter_pmu(counter->planned)) == 0;
	/* A software counter is exact unless it shares a hardware group's turns. */
	return term->braces || !counter_is_core(leader);
}

static void arrange_counter(struct opev_meter *meter, struct open_counter *counter)
{
	const bool needs_trial =
		!counter->term->braces && (counter_is_core(counter) || counter->term->machine_wide);
	struct group **at = &meter->groups;

	for (struct group *group; (group = *at); at = &group->next) {
		if (may_join(group->members.items[0], counter) &&
		    (!needs_trial || trial_fits(meter, group, counter))) {
			LIST_ADD(&meter->arena, &group->members, counter);
			return;
		}
	}
	group_new(meter, at, counter);
}

void arrange_groups(struct opev_meter *meter)
{
	/* Core counters go first, so that they lead. */
	for (int core = 1; core >= 0; core--) {
		for (const struct open_term *term = meter->terms; term; term = term->next) {
			for (size_t i = 0; !term->refusal.cause && i < term->count; i++) {
				struct open_counter *const counter = &term->counters[i];

				if (counter->cpus.count && counter_is_core(counter) == core)
					arrange_counter(meter, counter);
			}
		}
	}
}
