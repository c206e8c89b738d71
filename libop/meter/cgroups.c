/* SPDX-License-Identifier: MIT */
/*
 * The meter that counts cgroups. Its own groups have only the counters that belong to a package,
 * and a clock. Each cgroup has groups of its own for the rest, which come and go with it.
 */
#include "count/meter.h"
#include "estimate/shares.h"
#include "state/states.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

struct counted_cgroup {
	struct open_events events;
	struct open_groups groups;
	struct cgroup_set *set;
	struct cgroup *cgroup;
	size_t index;
	bool is_enclosed; /* in another, whose usage takes in its own */
	struct usage usage;
	struct states states;
};

struct cgroup_set {
	struct opev_meter meter;
	struct estimator estimator;
	struct floors floors;
	bool knows_nesting; /* no cgroup has come or gone since it was worked out */
	/* The kernel's cpu-clock, which no event file or sysroot can change or hide. */
	struct opev_counter clock_counter;
	struct opev_term clock;
	const struct open_term *open_clock; /* on the CPUs, whatever runs there */
};

/* The one at that index among the meter's, or NULL past the last. */
static struct counted_cgroup *counted_at(const struct opev_meter *meter, size_t index)
{
	return index < meter->cgroups.count ? meter->cgroups.items[index]->counted : NULL;
}

#define FOR_EACH_CGROUP(counted, meter)                                                            \
	for (struct counted_cgroup * (counted) = counted_at((meter), 0); (counted);                \
	     (counted) = counted_at((meter), (counted)->index + 1))

static struct cgroup_set *set_of(struct opev_meter *meter)
{
	return (struct cgroup_set *)meter;
}

static struct open_term *leave_to_cgroups(const struct open_events *events, struct open_term *term,
					  size_t event, size_t operand)
{
	(void)events, (void)event, (void)operand;
	return is_per_package(term->planned) ? NULL : term;
}

static struct open_term *borrow_package(const struct open_events *events, struct open_term *term,
					size_t event, size_t operand)
{
	const struct cgroup_set *const set = ((const struct counted_cgroup *)events)->set;

	return is_per_package(term->planned) ? set->meter.events.list.items[event].terms[operand]
					     : NULL;
}

static void set_plan(struct opev_meter *meter)
{
	struct cgroup_set *const set = set_of(meter);

	set->estimator.groups = &meter->groups;
	for (struct open_term *term = meter->groups.terms; term; term = term->next)
		if (!is_level(term->planned))
			estimator_add(&set->estimator, term);
	estimator_plan(&set->estimator);
	meter->estimator = &set->estimator;

	set->clock_counter.attr = (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
							    .config = PERF_COUNT_SW_CPU_CLOCK };
	set->clock = (struct opev_term){ .name = "cpu-clock",
					 .counters = { &set->clock_counter, 1 },
					 .modes = OPEV_MODE_ALL,
					 .scale = 1 };

	struct open_term *const clock = term_new(&meter->groups, &set->clock, &meter->scope.cpus);

	set->open_clock = clock ? term_add(&meter->groups, clock) : NULL;
}

static void plan_cgroup(struct counted_cgroup *counted)
{
	struct cgroup_set *const set = counted->set;

	counted->groups.cpu_clock = set->open_clock->counters;
	LIST_FOR_EACH(struct open_event, event, &set->meter.events.list)
		events_add_one(&counted->events, *event, counted->cgroup);
	events_complete(&counted->events);
	usage_plan(&counted->usage, &counted->events, &set->clock);
	set->floors.arena = &set->meter.groups.arena;
	states_plan(&counted->states, &counted->groups, &set->floors, set->meter.cgroups.count);
}

static void open_states(void *counted)
{
	states_open(&((struct counted_cgroup *)counted)->states);
}

/*
 * Each counter that is opened or closed on another CPU costs an interrupt there. With many cgroups
 * it is cheaper to go to each CPU that the caller may use, and come back.
 */
static void on_each_cpu(const struct opev_meter *meter,
			void (*work)(struct open_groups *groups, int cpu))
{
	enum { MANY_CGROUPS = 8 };
	cpu_set_t allowed, one;

	if (meter->cgroups.count < MANY_CGROUPS ||
	    sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return;
	LIST_FOR_EACH(int, cpu, &meter->scope.cpus) {
		CPU_ZERO(&one);
		CPU_SET((size_t)*cpu, &one);
		if (CPU_ISSET((size_t)*cpu, &allowed) &&
		    sched_setaffinity(0, sizeof(one), &one) == 0)
			FOR_EACH_CGROUP(counted, meter)
				work(&counted->groups, *cpu);
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

static void open_the_rest(void *meter)
{
	estimator_open(&set_of(meter)->estimator);
	FOR_EACH_CGROUP(counted, meter) {
		plan_cgroup(counted);
		groups_arrange(&counted->groups);
	}
	on_each_cpu(meter, groups_open_on_cpu);
	FOR_EACH_CGROUP(counted, meter) {
		groups_open_arranged(&counted->groups);
		open_states(counted);
	}
}

/* An event that has only levels is no cgroup's. */
static bool is_for_cgroups(const struct open_event *event)
{
	bool found = event->count == 0 || !event->terms[0];

	for (size_t i = 0; !found && i < event->count; i++)
		found = !is_level(event->terms[i]->planned);
	return found;
}

static void add_own_results(struct open_events *events, size_t index)
{
	const struct open_event *const event = &events->list.items[index];
	struct opev_result start = result_start(events, index);
	bool has_remainders = event->count && !start.refusal;

	for (size_t i = 0; has_remainders && i < event->count; i++)
		has_remainders = is_per_package(event->terms[i]->planned);
	if (!is_for_cgroups(event)) {
		results_add(events, start);
	} else if (has_remainders) {
		start.cgroup = &remainder_other;
		results_add(events, start);
		start.cgroup = &remainder_idle;
		results_add(events, start);
	}
}

static int set_open(struct opev_meter *meter)
{
	int refused = 0;

	if (groups_open(&meter->groups, open_the_rest, meter) < 0)
		return -ENOMEM;
	estimator_look_for_floor(meter->estimator);
	FOR_EACH_CGROUP(counted, meter)
		if (results_make(&counted->events) < 0)
			return -ENOMEM;
	for (size_t i = 0; i < meter->events.list.count; i++) {
		add_own_results(&meter->events, i);

		bool is_refused = meter->events.list.items[i].refusal.cause;

		FOR_EACH_CGROUP(counted, meter)
			is_refused |= counted->events.list.items[i].refusal.cause != NULL;
		refused += is_refused;
	}
	return groups_status(&meter->groups) < 0 ? -ENOMEM : refused;
}

/* The kernel's account of a cgroup runs on while the meter does not. */
static void start_cgroup(struct counted_cgroup *counted)
{
	states_start(&counted->states);
	groups_start(&counted->groups);
	usage_read(&counted->usage);
	counted->usage.times_before = counted->usage.times;
}

static void counted_free(struct counted_cgroup *counted)
{
	states_close(&counted->states);
	groups_free(&counted->groups);
	free(counted);
}

/* It gives back what it got, so that a later cgroup can at least be looked at. */
static void starve_if_short(struct counted_cgroup *counted)
{
	struct cgroup *const cgroup = counted->cgroup;
	const struct open_term *refused = counted->groups.terms;

	while (refused && refused->refusal.error != EMFILE && refused->refusal.error != ENFILE)
		refused = refused->next;
	if (!refused)
		return;
	for (struct open_term *term = counted->groups.terms; term; term = term->next)
		term->refusal = refused->refusal;
	states_close(&counted->states);
	groups_close(&counted->groups);
	counted->groups.list = NULL;
	close(cgroup->fd);
	cgroup->fd = -1;
	cgroup->view.is_starved = true;
}

static int set_add_cgroup(struct opev_meter *meter, struct cgroup *cgroup)
{
	struct counted_cgroup *const counted = calloc(1, sizeof(*counted));

	if (!counted)
		return FAIL_NO_MEMORY(&meter->scope.ctx->fault);
	counted->groups.scope = &meter->scope;
	counted->groups.read_often = true;
	counted->events = (struct open_events){ &counted->groups, refuse_for_cgroup,
						.stand_in = borrow_package };
	counted->set = set_of(meter);
	counted->usage.estimator = &counted->set->estimator;
	counted->usage.cgroup = counted->cgroup = cgroup;
	if (meter->is_open) {
		plan_cgroup(counted);
		groups_open(&counted->groups, open_states, counted);
		starve_if_short(counted);
		if (results_make(&counted->events) < 0) {
			counted_free(counted);
			return -ENOMEM;
		}
	}

	counted->index = meter->cgroups.count;
	cgroup->counted = counted;
	set_of(meter)->knows_nesting = false;
	if (meter->groups.is_running)
		start_cgroup(counted);
	return 0;
}

static void set_drop_cgroup(struct opev_meter *meter, size_t index)
{
	counted_free(counted_at(meter, index));
	set_of(meter)->knows_nesting = false;
	for (size_t i = index + 1; i < meter->cgroups.count; i++)
		counted_at(meter, i)->index--;
}

static void set_free(struct opev_meter *meter)
{
	on_each_cpu(meter, groups_close_on_cpu);
	for (size_t i = 0; i < meter->cgroups.count; i++)
		counted_free(counted_at(meter, i));
}

static void set_start(struct opev_meter *meter)
{
	estimator_start(meter->estimator);
	groups_start(&meter->groups);
	FOR_EACH_CGROUP(counted, meter)
		start_cgroup(counted);
}

/* The counters of a cgroup that is removed keep their counts. */
static void after_reading(struct counted_cgroup *counted)
{
	cgroup_check(counted->cgroup, &counted->groups);
	usage_read(&counted->usage);
}

static void set_stop(struct opev_meter *meter)
{
	groups_stop(&meter->groups);
	estimator_slice(&set_of(meter)->estimator);
	FOR_EACH_CGROUP(counted, meter) {
		groups_stop(&counted->groups);
		states_stop(&counted->states);
		after_reading(counted);
	}
}

static void set_read(struct opev_meter *meter)
{
	if (meter->groups.is_running)
		estimator_slice(&set_of(meter)->estimator);
	FOR_EACH_CGROUP(counted, meter) {
		groups_read(&counted->groups);
		states_read(&counted->states);
		if (meter->groups.is_running)
			after_reading(counted);
	}
}

static void set_next_interval(struct opev_meter *meter)
{
	FOR_EACH_CGROUP(counted, meter) {
		groups_next_interval(&counted->groups);
		states_next_interval(&counted->states);
		counted->usage.times_before = counted->usage.times;
	}
}

static uint64_t set_follow(struct opev_meter *meter)
{
	uint64_t least = UINT64_MAX;

	FOR_EACH_CGROUP(counted, meter) {
		const uint64_t wait = states_tick(&counted->states);

		least = wait < least ? wait : least;
	}
	return least;
}

static void amend_cgroup(const void *owner, const struct event_result *result,
			 const struct open_term *term, const struct opev_term *planned,
			 struct term_value *value)
{
	const struct counted_cgroup *const counted = owner;

	if (is_stateful(planned))
		states_apply(&counted->states, term, planned, result->site, value);
	else
		shares_apply(&counted->usage, result, term, planned, value);
}

static void set_update(struct opev_meter *meter)
{
	struct cgroup_set *const set = set_of(meter);

	shares_clear(&set->estimator);
	FOR_EACH_CGROUP(counted, meter) {
		if (!set->knows_nesting && set->estimator.estimates.count) {
			counted->is_enclosed = false;
			FOR_EACH_CGROUP(other, meter)
				counted->is_enclosed |=
					usage_lies_in(&counted->usage, &other->usage);
		}
		if (!counted->is_enclosed)
			shares_add(&counted->usage);
	}
	set->knows_nesting = true;
	results_update(&meter->events, shares_apply,
		       &(struct usage){ .estimator = &set->estimator });
	FOR_EACH_CGROUP(counted, &set->meter)
		results_update(&counted->events, amend_cgroup, counted);
}

/* For each event: its result in each cgroup, and then the meter's own. */
static const struct opev_result *set_result(const struct opev_meter *meter, size_t index)
{
	const struct open_events *const events = &meter->events;

	for (size_t event = 0, own = 0; event < events->list.count; event++) {
		const size_t cgroups =
			is_for_cgroups(&events->list.items[event]) ? meter->cgroups.count : 0;

		if (index < cgroups)
			return &counted_at(meter, index)->events.results.items[event].view;
		index -= cgroups;
		for (;
		     own < events->results.count && events->results.items[own].view.index == event;
		     own++)
			if (index-- == 0)
				return &events->results.items[own].view;
	}
	return NULL;
}

/* Every cgroup has the same groups. */
static void set_describe(const struct opev_meter *meter, opev_member_fn *visit, void *user)
{
	if (meter->cgroups.count)
		groups_describe(&counted_at(meter, 0)->groups, visit, user);
}

const struct meter_kind cgroups_kind = {
	.size = sizeof(struct cgroup_set),
	.refuse = refuse_for_cgroup,
	.stand_in = leave_to_cgroups,
	.free = set_free,
	.add_cgroup = set_add_cgroup,
	.drop_cgroup = set_drop_cgroup,
	.plan = set_plan,
	.open = set_open,
	.start = set_start,
	.stop = set_stop,
	.read = set_read,
	.next_interval = set_next_interval,
	.follow = set_follow,
	.update = set_update,
	.result = set_result,
	.describe = set_describe,
};
