/* SPDX-License-Identifier: MIT */
/* The groups as a whole: their memory, and starting, stopping and reading them. */
#include "count/probes.h"
#include "support/clock.h"

int groups_status(const struct open_groups *groups)
{
	return groups->arena.has_failed ? FAIL_NO_MEMORY(&groups->scope->ctx->fault) : 0;
}

int groups_resolve(struct open_groups *groups, const char *spec, unsigned flags,
		   struct opev_plan **out)
{
	if (LIST_ADD(&groups->arena, &groups->plans, NULL) < 0)
		return groups_status(groups);

	const int result = opev_resolve_narrowed(groups->scope->ctx, spec, NULL, flags, out);

	groups->arena.has_failed |= result == -ENOMEM;
	groups->plans.items[groups->plans.count - 1] = result < 0 ? NULL : *out;
	return result;
}

void groups_close(struct open_groups *groups)
{
	struct open_group *const lists[] = { groups->list, groups->stopwatches, groups->helpers,
					     groups->anchors };

	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		for (struct open_group *group = lists[i]; group; group = group->next)
			group_close(group);
	groups->stopwatches = groups->helpers = groups->anchors = NULL;
}

void groups_free(struct open_groups *groups)
{
	groups_close(groups);
	probes_remove(groups);
	for (size_t i = 0; i < groups->plans.count; i++)
		opev_plan_free(groups->plans.items[i]);
	arena_release(&groups->read_arena);
	arena_release(&groups->arena);
}

static void switch_list(const struct open_group *group, bool on_tasks, bool on)
{
	for (; group; group = group->next)
		if (group_is_on_tasks(group) == on_tasks)
			group_switch(group, on);
}

static void read_list(const struct open_group *group, bool on_tasks)
{
	for (; group; group = group->next)
		if (group_is_on_tasks(group) == on_tasks)
			group_read(group);
}

/* A stopwatch starts last, and stops and is read first, so that it never saw too much. */
void groups_start(struct open_groups *groups)
{
	switch_list(groups->list, false, true);
	if (!groups->awaits_exec) {
		switch_list(groups->list, true, true);
		switch_list(groups->stopwatches, true, true);
	}
	groups->awaits_exec = false;
	groups->is_running = true;
	groups->started_at = monotonic_ns();
}

static uint64_t time_run(const struct open_groups *groups)
{
	return groups->start_ns + (groups->is_running ? monotonic_ns() - groups->started_at : 0);
}

static void copy_faults(const struct open_group *group, const struct open_counter *clock)
{
	for (size_t site = 0; site < group_site_count(group); site++) {
		const ssize_t at = ids_find(&clock->sites, group->cpus.items[site]);

		if (at >= 0 && clock->history[at].now.fault)
			group_fault(group, site, clock->history[at].now.fault);
	}
}

/* A CPU that has gone offline can be told only while the others run. */
static void read_all(const struct open_groups *groups, uint64_t ns)
{
	read_list(groups->list, false);
	for (const struct open_group *group = groups->list; group; group = group->next)
		if (groups->cpu_clock)
			copy_faults(group, groups->cpu_clock);
		else if (!group_is_on_tasks(group))
			group_check_cpus(group, ns);
	read_list(groups->stopwatches, true);
	read_list(groups->list, true);
}

void groups_stop(struct open_groups *groups)
{
	groups->start_ns = time_run(groups);
	groups->is_running = false;
	switch_list(groups->stopwatches, true, false);
	switch_list(groups->list, true, false);
	if (!groups->has_rings)
		read_all(groups, groups->start_ns);
	switch_list(groups->list, false, false);
}

/* Groups that are stopped have their readings. */
void groups_read(struct open_groups *groups)
{
	groups->read_ns = time_run(groups);
	if (groups->is_running && !groups->has_rings)
		read_all(groups, groups->read_ns);
}

void groups_next_interval(struct open_groups *groups)
{
	for (const struct open_term *term = groups->terms; term; term = term->next)
		readings_mark_reported(term);
	groups->interval_ns = groups->read_ns;
}

double groups_elapsed(const struct open_groups *groups)
{
	return (double)(groups->read_ns - groups->interval_ns) / NS_PER_SECOND;
}

void groups_describe(const struct open_groups *groups, opev_member_fn *visit, void *user)
{
	struct opev_member member = { 0 };

	for (const struct open_group *group = groups->list; group;
	     group = group->next, member.group++) {
		struct arena arena = { 0 };
		const char *const sites = ids_format(&arena, &group->members.items[0]->sites);

		member.on_tasks = group_is_on_tasks(group);
		member.sites = sites ? sites : "";
		for (member.position = 0; member.position < group->members.count;
		     member.position++) {
			const struct open_counter *const counter =
				group->members.items[member.position];

			member.name = counter->is_made_up ? "(leader)"
							  : opev_term_name(counter->term->planned);
			member.pmu = opev_counter_pmu(counter->planned);
			member.type = counter->attr.type;
			member.config = counter->attr.config;
			visit(user, &member);
		}
		arena_release(&arena);
	}
}
