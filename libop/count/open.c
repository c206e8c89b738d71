/* SPDX-License-Identifier: MIT */
/* Opens the groups on their scope, as far as the kernel lets it. */
#include "count/groups.h"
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
	       !(opev_term_flags(term->planned) & OPEV_TERM_KERNEL_ONLY);
}

static void remove_member(struct open_group *group, size_t member)
{
	group_close(group);
	group->members.count--;
	memmove(group->members.items + member, group->members.items + member + 1,
		(group->members.count - member) * sizeof(void *));
}

/* Changes the group or the member's term so that the next try gets further. */
static void handle_failure(struct open_groups *groups, struct open_group *group, int result,
			   const struct open_failure *failure)
{
	struct open_counter *const counter = group->members.items[failure->member];
	struct open_term *const term = counter->term;
	struct open_request alone = failure->request;

	alone.leader = -1;
	alone.attr.disabled = 1;
	if (is_denied(result) && may_leave_kernel_out(term, &counter->attr)) {
		term->user_only = refusal_explain(groups, &failure->request, result);
		for (size_t i = 0; i < term->count; i++) {
			struct perf_event_attr *const attr = &term->counters[i].attr;

			attr->exclude_kernel = attr->exclude_hv = 1;
			attr->exclude_callchain_kernel = attr->sample_period != 0;
		}
	} else if (is_invalid(result) && term->user_only.cause && request_try(alone) < 0) {
		/* The PMU cannot filter, so the lack of permission is the cause. */
		term->refusal = term->user_only;
	} else if (failure->member > 0 && !term->braces && !counter->leader_config &&
		   (is_invalid(result) || result == -E2BIG)) {
		remove_member(group, failure->member);
		group_new(groups, &group->next, counter);
	} else {
		term->refusal = refusal_explain(groups, &failure->request, result);
	}
	group_close(group);
}

/* Returns false if no member is left, or no memory. */
static bool open_what_can_be(struct open_groups *groups, struct open_group *group)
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

		group->threads = on_tasks ? groups->threads : any_site;
		/* A counter that is inherited can have a ring only if it is bound to a CPU. */
		group->cpus = on_tasks && !groups->has_rings ? any_site : leader->cpus;

		struct open_failure failure;
		const int result = group_open(groups, group, &failure);

		if (result == 0 || groups->arena.has_failed)
			return result == 0;
		handle_failure(groups, group, result, &failure);
	}
}

/*
 * On a task, a counter's own times do not always say what it missed. One for a single kind of core
 * is "enabled" on the other kinds too. A pinned one that loses its place stops both clocks, and
 * once the task has ended it reads like any other. A stopwatch is a software counter beside it,
 * which tells for how long it should have run.
 */
static const struct open_group *find_stopwatch(struct open_groups *groups,
					       const struct open_counter *counter)
{
	static const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
						     .config = PERF_COUNT_SW_DUMMY,
						     .exclude_kernel = 1 };
	const struct ids *const cpus =
		ids_equal(&counter->cpus, &groups->scope->online) ? &any_site : &counter->cpus;

	for (const struct open_group *stopwatch = groups->stopwatches; stopwatch;
	     stopwatch = stopwatch->next)
		if (stopwatch->is_open && ids_equal(&stopwatch->cpus, cpus))
			return stopwatch;

	struct open_group *const stopwatch =
		group_of_attr(groups, &groups->stopwatches, attr, cpus);
	struct open_failure failure;
	const int result = stopwatch ? group_open(groups, stopwatch, &failure) : 0;

	if (result < 0 && !groups->arena.has_failed) {
		counter->term->refusal = refusal_explain(groups, &failure.request, result);
		group_close(stopwatch);
	}
	return stopwatch;
}

static void prepare_members(struct open_groups *groups, struct open_group *group)
{
	for (size_t i = 0; i < group->members.count; i++) {
		struct open_counter *const counter = group->members.items[i];

		ids_add_all(&groups->arena, &counter->term->sites, &counter->sites);
		counter->has_stopwatch |=
			group->members.items[0]->attr.pinned && counter->term->on_tasks;
		if (counter->has_stopwatch && !groups->has_rings)
			group->stopwatch = find_stopwatch(groups, counter);
	}
}

void groups_open_arranged(struct open_groups *groups)
{
	for (struct open_term *term = groups->terms; term; term = term->next)
		term->sites = (struct ids){ 0 };
	for (struct open_group **at = &groups->list; *at;) {
		if (open_what_can_be(groups, *at)) {
			prepare_members(groups, *at);
			at = &(*at)->next;
		} else {
			*at = (*at)->next;
		}
	}
}

static void open_and_keep_spares(struct open_groups *groups, void (*more)(void *owner), void *owner)
{
	/* Descriptors kept from the counters, for /proc and for the caller's own files. */
	int spares[6];
	const bool is_large = groups->threads.count != 1 || groups->has_rings;

	for (size_t i = 0; is_large && i < ARRAY_LENGTH(spares); i++)
		spares[i] = eventfd(0, EFD_CLOEXEC);
	groups_open_arranged(groups);
	if (more && !groups->arena.has_failed)
		more(owner);
	for (size_t i = 0; is_large && i < ARRAY_LENGTH(spares); i++)
		close(spares[i]);
}

static struct ids list_threads(struct open_groups *groups)
{
	const struct meter_scope *const scope = groups->scope;
	struct ids threads = { 0 }, processes = { 0 };

	if (scope->opts.target != OPEV_TARGET_PROCESSES) {
		if (scope->tasks.count == 0 && scope->cpus.count == 0)
			ids_add(&groups->arena, &threads, groups->child ? groups->child : gettid());
		return threads.count ? threads : scope->tasks;
	}
	ids_add_all(&groups->arena, &processes, &scope->tasks);
	if (scope_has(scope, OPEV_METER_TREE))
		tasks_add_descendants(&groups->arena, &processes);
	for (size_t i = 0; i < processes.count; i++)
		tasks_list_threads(&groups->arena, processes.items[i], &threads);
	return threads;
}

/* Nothing tells whether a thread that starts meanwhile has inherited the counters. */
int groups_open(struct open_groups *groups, void (*more)(void *owner), void *owner)
{
	enum { TRIES = 10 };
	struct ids threads = list_threads(groups);

	groups_arrange(groups);
	for (int tries = 0; tries < TRIES && !groups->arena.has_failed; tries++) {
		groups_close(groups);
		groups->threads = threads;
		open_and_keep_spares(groups, more, owner);
		if ((!groups->list && !groups->helpers) ||
		    groups->scope->opts.target != OPEV_TARGET_PROCESSES)
			return groups_status(groups);
		threads = list_threads(groups);
		if (ids_has_all(&groups->threads, &threads))
			return groups_status(groups);
	}
	doubts_add(&groups->arena, &groups->doubts,
		   PARTIAL("missed-tasks",
			   "threads kept starting while opev attached, and those may be left out",
			   NULL));
	return groups_status(groups);
}
