/* SPDX-License-Identifier: MIT */
/* The meter that counts tasks or CPUs: open groups, and an estimator for the shares of modes. */
#include "count/meter.h"
#include "estimate/estimator.h"

static void counting_plan(struct opev_meter *meter)
{
	struct estimator *const estimator = meter->estimator =
		NEW(&meter->groups, struct estimator, 1);

	if (!estimator)
		return;
	estimator->groups = &meter->groups;
	LIST_FOR_EACH(struct open_event, event, &meter->events.list)
		for (size_t i = 0; i < event->count && event->terms[i]; i++)
			if (is_share(opev_event_term(event->planned, i)))
				estimator_add(estimator, event->terms[i]);
	estimator_plan(estimator);
}

static int counting_open(struct opev_meter *meter)
{
	groups_open(&meter->groups, estimator_open, meter->estimator);
	return results_make(&meter->events);
}

static void counting_start(struct opev_meter *meter)
{
	estimator_start(meter->estimator);
	groups_start(&meter->groups);
}

static void after_reading(struct opev_meter *meter)
{
	exec_guard_follow(&meter->guard);

	const char *const lost = exec_guard_lost_child(&meter->guard);

	for (const struct open_group *group = meter->groups.list; lost && group;
	     group = group->next)
		if (group_is_on_tasks(group))
			group_fault(group, 0, lost);
	estimator_slice(meter->estimator);
}

static void counting_stop(struct opev_meter *meter)
{
	groups_stop(&meter->groups);
	after_reading(meter);
	estimator_stop(meter->estimator);
}

static void counting_read(struct opev_meter *meter)
{
	if (meter->groups.is_running)
		after_reading(meter);
}

static void amend(const void *owner, const struct event_result *result,
		  const struct open_term *term, const struct opev_term *planned,
		  struct term_value *value)
{
	const struct opev_meter *const meter = owner;

	if (is_share(planned))
		estimator_apply(meter->estimator, term, planned, result->site, value);
}

static void counting_update(struct opev_meter *meter)
{
	exec_guard_doubt(&meter->guard, &meter->groups, 0, 0);
	results_update(&meter->events, amend, meter);
}

const struct meter_kind counting_kind = {
	.size = sizeof(struct opev_meter),
	.plan = counting_plan,
	.open = counting_open,
	.start = counting_start,
	.stop = counting_stop,
	.read = counting_read,
	.update = counting_update,
};
