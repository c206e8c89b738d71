/* SPDX-License-Identifier: MIT */
/* The meter that counts tasks or CPUs: open groups, an estimator for the shares of modes, and
 * states. */
#include "count/meter.h"
#include "estimate/estimator.h"
#include "state/states.h"

struct counting {
	struct opev_meter meter;
	struct floors floors;
	struct states states;
};

static struct states *states_of(struct opev_meter *meter)
{
	return &((struct counting *)meter)->states;
}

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

static void open_helpers(void *meter)
{
	estimator_open(((struct opev_meter *)meter)->estimator);
	states_open(states_of(meter));
}

static int counting_open(struct opev_meter *meter)
{
	struct floors *const floors = &((struct counting *)meter)->floors;

	floors->arena = &meter->groups.arena;
	states_plan(states_of(meter), &meter->groups, floors, 1);
	if (groups_open(&meter->groups, open_helpers, meter) == 0)
		estimator_look_for_floor(meter->estimator);
	return results_make(&meter->events);
}

static void counting_start(struct opev_meter *meter)
{
	estimator_start(meter->estimator);
	states_start(states_of(meter));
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
	if (lost)
		states_of(meter)->fault = lost;
	estimator_slice(meter->estimator);
}

static void counting_stop(struct opev_meter *meter)
{
	groups_stop(&meter->groups);
	states_stop(states_of(meter));
	after_reading(meter);
	estimator_stop(meter->estimator);
}

static void counting_read(struct opev_meter *meter)
{
	states_read(states_of(meter));
	if (meter->groups.is_running)
		after_reading(meter);
}

static void counting_next_interval(struct opev_meter *meter)
{
	states_next_interval(states_of(meter));
}

static uint64_t counting_follow(struct opev_meter *meter)
{
	return states_tick(states_of(meter));
}

static void counting_free(struct opev_meter *meter)
{
	states_close(states_of(meter));
}

static void amend(const void *owner, const struct event_result *result,
		  const struct open_term *term, const struct opev_term *planned,
		  struct term_value *value)
{
	const struct opev_meter *const meter = owner;

	if (is_stateful(planned))
		states_apply(&((const struct counting *)meter)->states, term, planned, result->site,
			     value);
	else if (is_share(planned))
		estimator_apply(meter->estimator, term, planned, result->site, value);
}

static void counting_update(struct opev_meter *meter)
{
	exec_guard_doubt(&meter->guard, &meter->groups, 0, 0);
	results_update(&meter->events, amend, meter);
}

const struct meter_kind counting_kind = {
	.size = sizeof(struct counting),
	.free = counting_free,
	.plan = counting_plan,
	.open = counting_open,
	.start = counting_start,
	.stop = counting_stop,
	.read = counting_read,
	.next_interval = counting_next_interval,
	.follow = counting_follow,
	.update = counting_update,
};
