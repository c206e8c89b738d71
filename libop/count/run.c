/* SPDX-License-Identifier: MIT */
/* Starting, stopping and reading an open meter. Nothing here can fail. */
#include "count/estimate.h"
#include "count/group.h"
#include "count/readings.h"
#include "count/results.h"
#include "count/shares.h"
#include "count/stream.h"
#include "support/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static void switch_groups(const struct group *group, bool on_tasks, bool on)
{
	for (; group; group = group->next)
		if (group_is_on_tasks(group) == on_tasks)
			group_switch(group, on);
}

void opev_meter_start(struct opev_meter *meter)
{
	if (!meter->is_open || meter->is_running)
		return;
	opev_meter_start_tracker(meter);
	estimator_start(meter);
	switch_groups(meter->groups, false, true);
	if (!meter->awaits_exec) {
		switch_groups(meter->groups, true, true);
		/* A witness starts last and is read first, so that it never saw more than it
		 * should. */
		switch_groups(meter->witnesses, true, true);
	}
	/* A cgroup's own account runs on while the meter does not. */
	shares_read(meter);
	shares_next_interval(meter);
	for (size_t i = 0; i < meter->parts.count; i++)
		opev_meter_start(meter->parts.items[i]);
	if (meter->tracker)
		streams_note_start(meter);
	meter->awaits_exec = false;
	meter->is_running = true;
	meter->started_at = monotonic_ns();
	meter->next_slice_at = meter->started_at + SLICE_NS;
}

static uint64_t time_run(const struct opev_meter *meter)
{
	return meter->start_ns + (meter->is_running ? monotonic_ns() - meter->started_at : 0);
}

/* A CPU that has gone offline can be told only while the others run. */
static void read_cpus(const struct opev_meter *meter, uint64_t ns)
{
	for (const struct group *group = meter->groups; group; group = group->next)
		if (!group_is_on_tasks(group))
			group_read(group);
	for (const struct group *group = meter->groups; group; group = group->next)
		if (meter->whole)
			group_check_by(group, meter->whole->clock->counters);
		else if (!group_is_on_tasks(group))
			group_check_cpus(group, ns);
}

/* The counters of a cgroup that is removed keep their counts. */
static void look_at_cgroup(struct cgroup *cgroup)
{
	cgroup->view.is_removed |=
		faccessat(cgroup->fd, "cgroup.procs", F_OK, 0) < 0 && errno == ENOENT;
}

static void end_reading(struct opev_meter *meter)
{
	for (const struct group *witness = meter->witnesses; witness; witness = witness->next)
		group_read(witness);
	for (const struct group *group = meter->groups; group; group = group->next)
		if (group_is_on_tasks(group))
			group_read(group);
	exec_guard_follow(&meter->guard);

	const char *const lost = opev_meter_lost_child(meter);

	for (const struct group *group = meter->groups; lost && group; group = group->next)
		if (group_is_on_tasks(group))
			group_fault(group, 0, lost);
	estimator_slice(meter);
	if (meter->cgroup)
		look_at_cgroup(meter->cgroup);
	shares_read(meter);
}

void opev_meter_stop(struct opev_meter *meter)
{
	if (!meter->is_running)
		return;
	meter->start_ns = time_run(meter);
	meter->is_running = false;
	if (meter->tracker) {
		streams_stop(meter);
		return;
	}
	switch_groups(meter->witnesses, true, false);
	switch_groups(meter->groups, true, false);
	read_cpus(meter, meter->start_ns);
	switch_groups(meter->groups, false, false);
	end_reading(meter);
	estimator_stop(meter);
	for (size_t i = 0; i < meter->parts.count; i++)
		opev_meter_stop(meter->parts.items[i]);
}

/* A meter that is stopped has its readings. */
static void take_readings(struct opev_meter *meter)
{
	meter->read_ns = time_run(meter);
	if (meter->is_running && !meter->tracker) {
		read_cpus(meter, meter->read_ns);
		end_reading(meter);
	}
	for (size_t i = 0; i < meter->parts.count; i++)
		take_readings(meter->parts.items[i]);
}

void opev_meter_read(struct opev_meter *meter)
{
	take_readings(meter);
	if (meter->is_open && !meter->tracker)
		results_update(meter);
}

void opev_meter_next_interval(struct opev_meter *meter)
{
	for (const struct open_term *term = meter->terms; meter->is_open && term; term = term->next)
		readings_mark_reported(term);
	estimator_next_interval(meter);
	shares_next_interval(meter);
	meter->interval_ns = meter->read_ns;
	for (size_t i = 0; i < meter->parts.count; i++)
		opev_meter_next_interval(meter->parts.items[i]);
}

void opev_meter_reset(struct opev_meter *meter)
{
	take_readings(meter);
	opev_meter_next_interval(meter);
}

uint64_t opev_meter_tick(struct opev_meter *meter)
{
	if (!meter->estimator && !meter->guard.child)
		return 0;

	const uint64_t now = monotonic_ns();

	if (now < meter->next_slice_at)
		return meter->next_slice_at - now;
	for (const struct group *group = meter->groups; meter->is_running && group;
	     group = group->next) {
		bool sliced = false;

		for (size_t i = 0; i < group->members.count; i++)
			sliced |= group->members.items[i]->term->sliced;
		if (sliced)
			group_read(group);
	}
	if (meter->is_running)
		estimator_slice(meter);
	exec_guard_follow(&meter->guard);
	meter->next_slice_at = monotonic_ns() + SLICE_NS;
	return SLICE_NS;
}

const char *opev_meter_lost_child(const struct opev_meter *meter)
{
	return exec_guard_lost_child(&meter->guard);
}

void opev_meter_check_child(const struct opev_meter *meter, uint64_t user_ns, uint64_t system_ns)
{
	exec_guard_warn(&meter->guard, user_ns, system_ns, meter->opts.on_warning,
			meter->opts.user);
}
