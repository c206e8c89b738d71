/* SPDX-License-Identifier: MIT */
#include "count/events.h"

#include <unistd.h>

void cgroup_check(struct cgroup *cgroup, struct open_groups *groups)
{
	if (cgroup->view.is_removed || faccessat(cgroup->fd, "cgroup.procs", F_OK, 0) == 0 ||
	    errno != ENOENT)
		return;
	cgroup->view.is_removed = true;
	doubts_add(&groups->arena, &cgroup->doubts,
		   PARTIAL("removed",
			   "the cgroup was removed, and what ran in a new one of its name may be "
			   "missing",
			   NULL));
}

struct opev_refusal refuse_for_cgroup(const struct meter_scope *scope,
				      const struct opev_term *planned)
{
	if (is_level(planned) && !is_machine_wide(planned))
		return REFUSAL(ON_TASKS,
			       "it is a level, which belongs to a CPU and not to a cgroup",
			       "measure whole CPUs");
	if (!is_level(planned) && is_machine_wide(planned) && scope_has(scope, OPEV_METER_EXACT))
		return REFUSAL(
			OTHER,
			"its counter is machine-wide, so a cgroup's share would be an estimate",
			"allow estimates, or measure whole CPUs");
	return NO_REFUSAL;
}

static struct opev_refusal refuse_term(const struct open_events *events,
				       const struct opev_term *planned)
{
	const struct meter_scope *const scope = events->groups->scope;
	const struct opev_refusal refusal =
		events->refuse ? events->refuse(scope, planned) : NO_REFUSAL;
	struct arena *const arena = &events->groups->arena;
	const char *const name = opev_term_name(planned);

	if (refusal.cause || !is_share(planned))
		return refusal;
	if (is_level(planned))
		return REFUSAL(OTHER,
			       arena_printf(arena, "%s is a level, which has no modes", name),
			       "leave the mode out");
	if (opev_term_modes(planned) & OPEV_MODE_HYPERVISOR)
		return REFUSAL(
			OTHER,
			arena_printf(arena, "no model sees the hypervisor's share of %s", name),
			"ask for user mode or kernel mode");
	if (scope_has(scope, OPEV_METER_EXACT))
		return REFUSAL(ESTIMATE,
			       arena_printf(arena,
					    "the counter behind %s cannot filter by mode, so its "
					    "value would be an estimate",
					    name),
			       "leave the mode out");
	return NO_REFUSAL;
}

static bool is_plain(const struct open_event *event)
{
	return !opev_event_formula(event->planned) && !is_share(opev_event_term(event->planned, 0));
}

static struct open_term *take_term(const struct open_events *events, size_t index, size_t operand)
{
	const struct open_event *const event = &events->list.items[index];
	struct open_term *const term = event->terms[operand];
	struct open_term *const other =
		events->stand_in ? events->stand_in(events, term, index, operand) : NULL;

	if (other)
		return other;
	term->cgroup = event->cgroup ? &event->cgroup->fd : NULL;
	term->braces = event->is_weak ? NULL : event->braces;
	return (is_plain(event) ? term_add : term_share)(events->groups, term);
}

static void make_terms(const struct open_events *events, size_t index)
{
	struct open_groups *const groups = events->groups;
	struct open_event *const event = &events->list.items[index];

	for (size_t i = 0; !event->refusal.cause && i < event->count; i++)
		event->refusal = refuse_term(events, opev_event_term(event->planned, i));
	for (size_t i = 0; !event->refusal.cause && i < event->count; i++)
		event->terms[i] =
			term_new(groups, opev_event_term(event->planned, i), &groups->scope->cpus);
	if (event->refusal.cause || event->count == 0 || groups->arena.has_failed)
		return;
	terms_narrow(groups, event->terms, event->count);
	for (size_t i = 0; i < event->count; i++) {
		event->terms[i] = take_term(events, index, i);
		terms_join_clusters(groups, event->terms[0]->cluster, event->terms[i]->cluster);
	}
	/* A weak group is kept together as a formula is: as far as it fits. */
	LIST_FOR_EACH(struct open_event, other, &events->list)
		if (event->is_weak && other->braces == event->braces &&
		    other->cgroup == event->cgroup && other->count && other->terms[0])
			terms_join_clusters(groups, other->terms[0]->cluster,
					    event->terms[0]->cluster);
}

void events_add_one(struct open_events *events, struct open_event event,
		    const struct cgroup *cgroup)
{
	struct open_groups *const groups = events->groups;

	event.cgroup = cgroup;
	event.refusal = NO_REFUSAL;
	event.count = event.planned->terms.count;
	event.terms = NEW(groups, struct open_term *, event.count);
	event.values = NEW(groups, struct opev_value, event.count);
	event.margins = NEW(groups, struct margin, event.count);
	if (!groups->arena.has_failed && LIST_ADD(&groups->arena, &events->list, event) == 0 &&
	    is_plain(&event))
		make_terms(events, events->list.count - 1);
}

void events_add(struct open_events *events, const struct opev_plan *plan,
		const struct cgroup *cgroup)
{
	const struct opev_plan *item;

	for (size_t i = 0; (item = opev_plan_item(plan, i)); i++) {
		struct open_event event = { .braces = item->is_group ? item : NULL,
					    .is_weak = item->is_weak };

		for (size_t j = 0; (event.planned = opev_plan_event(item, j)); j++)
			events_add_one(events, event, cgroup);
	}
}

void events_complete(struct open_events *events)
{
	for (size_t i = 0; i < events->list.count; i++)
		if (!is_plain(&events->list.items[i]))
			make_terms(events, i);
}
