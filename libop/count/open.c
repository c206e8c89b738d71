/* SPDX-License-Identifier: MIT */
#include "count/open.h"

#include "count/estimate.h"
#include "count/group.h"
#include "count/refusal.h"
#include "count/stream.h"
#include "support/tasks.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Whether a count without kernel mode would still mean something. */
static bool may_leave_kernel_out(const struct open_term *term, const struct perf_event_attr *attr)
{
	return term->on_tasks && !attr->exclude_user && !attr->exclude_kernel &&
	       !attr->exclude_hv && attr->type != PERF_TYPE_TRACEPOINT &&
	       !term_has(term, OPEV_TERM_KERNEL_ONLY);
}

static void leave_kernel_out(const struct open_term *term)
{
	for (size_t i = 0; i < term->count; i++) {
		struct perf_event_attr *const attr = &term->counters[i].attr;

		attr->exclude_kernel = attr->exclude_hv = 1;
		attr->exclude_callchain_kernel = attr->sample_period != 0;
	}
}

static bool opens_alone(struct request request)
{
	request.leader = -1;
	request.attr.disabled = 1;
	return request_try(request) == 0;
}

static void remove_member(struct group *group, size_t member)
{
	group->members.count--;
	memmove(group->members.items + member, group->members.items + member + 1,
		(group->members.count - member) * sizeof(void *));
}

/* Changes the group or the member's term so that the next try gets further. */
static void handle_failure(struct opev_meter *meter, struct group *group,
			   const struct failure *failure)
{
	struct open_counter *const counter = group->members.items[failure->member];
	struct open_term *const term = counter->term;
	const int result = failure->result;

	if (is_denied(result) && may_leave_kernel_out(term, &counter->attr)) {
		term->user_only = refusal_explain(meter, &failure->request, result);
		leave_kernel_out(term);
	} else if (is_invalid(result) && term->user_only.cause && !opens_alone(failure->request)) {
		/* The PMU cannot filter, so the lack of permission is the cause. */
		term->refusal = term->user_only;
	} else if (failure->member > 0 && !term->braces && !counter->leader_config &&
		   (is_invalid(result) || result == -E2BIG)) {
		group_close(group);
		remove_member(group, failure->member);
		group_new(meter, &group->next, counter);
	} else {
		term->refusal = refusal_explain(meter, &failure->request, result);
	}
	group_close(group);
}

/* Returns false if no member is left. */
static bool open_what_can_be(struct opev_meter *meter, struct group *group)
{
	for (;;) {
		for (size_t i = group->members.count; i-- > 0;) {
			const struct open_counter *const member = group->members.items[i];

			/* What needs its leader falls with it. */
			if (member->leader_config && !member->term->refusal.cause)
				member->term->refusal = group->members.items[0]->term->refusal;
			if (member->term->refusal.cause)
				remove_member(group, i);
		}
		if (group->members.count == 0)
			return false;

		const struct open_counter *const leader = group->members.items[0];
		const bool on_tasks = leader->term->on_tasks;

		group->threads = on_tasks ? meter->threads : any_site;
		/* A counter that is inherited can have a ring only if it is bound to a CPU. */
		group->cpus =
			on_tasks && !meter_has(meter, OPEV_METER_SAMPLES) ? any_site : leader->cpus;

		const struct failure failure = group_open(meter, group);

		if (failure.result == 0)
			return true;
		handle_failure(meter, group, &failure);
	}
}

/*
 * On a task, a counter's own times do not always say what it missed. One for a single kind of core
 * is "enabled" on the other kinds too. A pinned one that loses its place stops both clocks, and
 * once the task has ended it reads like any other. A witness is a software counter beside it,
 * which tells for how long it should have run.
 */
static const struct group *find_witness(struct opev_meter *meter,
					const struct open_counter *counter)
{
	static const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						     .config = PERF_COUNT_SW_DUMMY,
						     .exclude_kernel = 1 };
	const struct ids *const cpus =
		ids_equal(&counter->cpus, &meter->online) ? &any_site : &counter->cpus;

	for (const struct group *witness = meter->witnesses; witness; witness = witness->next)
		if (witness->is_open && ids_equal(&witness->cpus, cpus))
			return witness;

	struct group *const witness = group_of_attr(meter, &meter->witnesses, attr, cpus);
	const struct failure failure = group_open(meter, witness);

	if (failure.result) {
		counter->term->refusal = refusal_explain(meter, &failure.request, failure.result);
		group_close(witness);
	}
	return witness;
}

static void prepare_members(struct opev_meter *meter, struct group *group)
{
	for (size_t i = 0; i < group->members.count; i++) {
		struct open_counter *const counter = group->members.items[i];

		ids_add_all(&meter->arena, &counter->term->sites, &counter->sites);
		counter->witnessed |=
			group->members.items[0]->attr.pinned && counter->term->on_tasks;
		if (counter->witnessed && !meter_has(meter, OPEV_METER_SAMPLES))
			group->witness = find_witness(meter, counter);
	}
}

void close_all(struct opev_meter *meter)
{
	struct group *const lists[] = { meter->groups, meter->witnesses, meter->helpers };

	estimator_close(meter);
	exec_guard_close(&meter->guard);
	streams_unmap(meter);
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		for (struct group *group = lists[i]; group; group = group->next)
			group_close(group);
	meter->witnesses = meter->helpers = NULL;
}

static void open_on_threads(struct opev_meter *meter)
{
	/* Descriptors kept from the counters, for /proc and for the caller's own files. */
	int spares[6];
	const bool is_large = meter->threads.count > 1 || meter->cpus.count > 0 ||
			      meter_has(meter, OPEV_METER_SAMPLES);

	close_all(meter);
	for (size_t i = 0; i < ARRAY_LENGTH(spares); i++)
		spares[i] = is_large ? eventfd(0, EFD_CLOEXEC) : -1;
	for (struct open_term *term = meter->terms; term; term = term->next)
		term->sites = (struct ids){ 0 };
	/* A profile's own rings need all the memory that may be locked. */
	if (meter->opts.target == OPEV_TARGET_CHILD)
		exec_guard_open(&meter->guard, meter->threads.items[0],
				meter->tracker ? NULL : &meter->online);
	for (struct group **at = &meter->groups; *at;) {
		if (open_what_can_be(meter, *at)) {
			prepare_members(meter, *at);
			at = &(*at)->next;
		} else {
			*at = (*at)->next;
		}
	}
	estimator_open(meter);
	tracker_open(meter);
	for (size_t i = 0; is_large && i < ARRAY_LENGTH(spares); i++)
		close(spares[i]);
}

static struct ids list_threads(struct opev_meter *meter)
{
	struct ids threads = { 0 }, processes = { 0 };

	ids_add_all(&meter->arena, &processes, &meter->tasks);
	if (meter_has(meter, OPEV_METER_TREE))
		tasks_add_descendants(&meter->arena, &processes);
	for (size_t i = 0; i < processes.count; i++)
		tasks_list_threads(&meter->arena, processes.items[i], &threads);
	return threads;
}

/* Nothing tells whether a thread that starts meanwhile has inherited the counters. */
static void open_on_processes(struct opev_meter *meter)
{
	enum { TRIES = 10 };
	struct ids threads = list_threads(meter);

	for (int tries = 0; tries < TRIES; tries++) {
		meter->threads = threads;
		open_on_threads(meter);
		threads = list_threads(meter);
		if (!meter->groups || ids_has_all(&meter->threads, &threads))
			return;
	}
	meter_warn(meter, "threads kept starting while opev attached, and those may be left out",
		   NULL);
}

void open_on_target(struct opev_meter *meter, pid_t child)
{
	const enum opev_target target = meter->opts.target;

	if (target == OPEV_TARGET_PROCESSES) {
		open_on_processes(meter);
		return;
	}
	if (meter->tasks.count)
		meter->threads = meter->tasks;
	else if (meter->cpus.count == 0)
		ids_add(&meter->arena, &meter->threads,
			target == OPEV_TARGET_CHILD ? child : gettid());
	open_on_threads(meter);
}
