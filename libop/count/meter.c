/* SPDX-License-Identifier: MIT */
/* A meter's life: its target, its plans, and opening it. */
#include "count/meter.h"

#include "count/arrange.h"
#include "count/cpus.h"
#include "count/estimate.h"
#include "count/event.h"
#include "count/group.h"
#include "count/open.h"
#include "count/refusal.h"
#include "count/results.h"
#include "count/shares.h"
#include "count/stream.h"
#include "resolve/plan.h"
#include "support/sized.h"
#include "support/tasks.h"

#include <stdlib.h>
#include <unistd.h>

enum {
	KNOWN_FLAGS = OPEV_METER_SEPARATE | OPEV_METER_EXACT | OPEV_METER_REGIONS |
		      OPEV_METER_SAMPLES | OPEV_METER_TREE | OPEV_METER_LATE
};

__attribute__((noreturn)) static void escape(struct arena *arena)
{
	struct opev_meter *const meter = (struct opev_meter *)arena;

	fault_set(&meter->ctx->fault, NOWHERE, "out of memory");
	longjmp(meter->out_of_memory, 1);
}

static int take_cpus(struct opev_meter *meter, const struct ids *cpus)
{
	struct fault *const fault = &meter->ctx->fault;

	meter->cpus = cpus->count ? *cpus : meter->online;
	for (size_t i = 0; i < cpus->count; i++) {
		if (ids_has(&meter->online, cpus->items[i]))
			continue;
		fault_set(fault, NOWHERE, "CPU %d is not online", cpus->items[i]);
		fault_hint(fault, "choose among %s", ids_format(&meter->arena, &meter->online));
		return -ENODEV;
	}
	return 0;
}

static int fail_foreign_proc(struct fault *fault)
{
	fault_set(fault, NOWHERE, "tasks cannot be looked up: " TASKS_FOREIGN_PROC);
	fault_hint(fault, TASKS_FOREIGN_PROC_HINT);
	return -ESRCH;
}

static int take_tasks(struct opev_meter *meter, const struct ids *tasks)
{
	const bool are_processes = meter->opts.target == OPEV_TARGET_PROCESSES;

	if (tasks->count ? meter->opts.target < OPEV_TARGET_PROCESSES : are_processes)
		return FAIL(&meter->ctx->fault, EINVAL, NOWHERE, "the ids do not suit the target");
	if (tasks->count && !tasks_proc_is_own())
		return fail_foreign_proc(&meter->ctx->fault);
	meter->tasks = *tasks;
	for (size_t i = 0; i < tasks->count; i++)
		if (!tasks_is_alive(tasks->items[i], are_processes))
			return FAIL(&meter->ctx->fault, ESRCH, NOWHERE, "there is no running %s %d",
				    are_processes ? "process" : "thread", tasks->items[i]);
	return 0;
}

static int set_up(struct opev_meter *meter, const struct opev_meter_opts *opts)
{
	RETURN_IF_MEMORY_RUNS_OUT(meter);

	struct ids ids = { 0 };

	if ((opts && (opts->size < sizeof(opts->size) ||
		      !copy_sized(&meter->opts, sizeof(meter->opts), opts, opts->size))) ||
	    meter->opts.target > OPEV_TARGET_CGROUPS ||
	    (meter->opts.flags & ~(unsigned)KNOWN_FLAGS))
		return FAIL(&meter->ctx->fault, EINVAL, NOWHERE,
			    "the meter's options have no size, or are newer than the library");
	if (!cpus_find_online(meter))
		return FAIL(&meter->ctx->fault, ENODEV, NOWHERE,
			    "cannot read a list of CPUs from %s" CPU_FOLDER "/online",
			    opev_ctx_sysroot(meter->ctx));
	for (size_t i = 0; i < meter->opts.id_count; i++)
		ids_add(&meter->arena, &ids, meter->opts.ids[i]);
	meter->awaits_exec =
		meter->opts.target == OPEV_TARGET_CHILD && !meter_has(meter, OPEV_METER_LATE);
	if (meter_has_cgroups(meter) && meter_has(meter, OPEV_METER_SEPARATE))
		return FAIL(&meter->ctx->fault, EINVAL, NOWHERE,
			    "a cgroup has no result for each CPU");
	return (meter->opts.target >= OPEV_TARGET_CPUS ? take_cpus : take_tasks)(meter, &ids);
}

int opev_meter_new(struct opev_ctx *ctx, const struct opev_meter_opts *opts,
		   struct opev_meter **out)
{
	struct opev_meter *const meter = calloc(1, sizeof(*meter));

	*out = NULL;
	if (!meter)
		return FAIL_NO_MEMORY(&ctx->fault);
	meter->ctx = ctx;
	meter->arena.on_failure = escape;

	const int result = set_up(meter, opts);

	if (result < 0)
		opev_meter_free(meter);
	else
		*out = meter;
	return result;
}

void opev_meter_free(struct opev_meter *meter)
{
	if (!meter)
		return;
	for (size_t i = 0; i < meter->parts.count; i++)
		opev_meter_free(meter->parts.items[i]);
	free(meter->parts.items);
	close_all(meter);
	if (meter->cgroup)
		close(meter->cgroup->fd);
	for (size_t i = 0; i < meter->own_plans.count; i++)
		opev_plan_free(meter->own_plans.items[i]);
	arena_release(&meter->arena);
	free(meter);
}

static int refuse_if_open(struct opev_meter *meter)
{
	return meter->is_open ? FAIL(&meter->ctx->fault, EBUSY, NOWHERE, "the meter is open") : 0;
}

int opev_meter_add(struct opev_meter *meter, const struct opev_plan *plan)
{
	if (refuse_if_open(meter) < 0)
		return -EBUSY;
	RETURN_IF_MEMORY_RUNS_OUT(meter);

	const size_t first = meter->events.count;

	if (meter_has_cgroups(meter) && meter_has(meter, OPEV_METER_SAMPLES))
		for (size_t i = 0; i < meter->parts.count; i++)
			events_add(meter, plan, meter->parts.items[i]->cgroup);
	else
		events_add(meter, plan, meter->cgroup);
	if (meter_has(meter, OPEV_METER_SAMPLES))
		streams_add(meter, first);
	return 0;
}

static int add_spec(struct opev_meter *meter, const char *spec)
{
	RETURN_IF_MEMORY_RUNS_OUT(meter);
	LIST_ADD(&meter->arena, &meter->own_plans, (struct opev_plan *){ NULL });

	struct opev_plan **const plan = &meter->own_plans.items[meter->own_plans.count - 1];
	const int result =
		(meter_has(meter, OPEV_METER_SAMPLES) ? opev_resolve_sampling
						      : opev_resolve)(meter->ctx, spec, plan);

	for (size_t i = 0; result == 0 && meter->opts.on_warning && opev_plan_warning(*plan, i);
	     i++)
		meter->opts.on_warning(meter->opts.user, opev_plan_warning(*plan, i));
	return result < 0 ? result : opev_meter_add(meter, *plan);
}

int opev_meter_add_list(struct opev_meter *meter, const char *list)
{
	struct opev_spec *parsed = NULL;
	char *expanded;
	int result = opev_expand(meter->ctx, list, &expanded);

	if (result == 0 && opev_spec_parse(expanded, 0, &parsed) < 0)
		result = FAIL_NO_MEMORY(&meter->ctx->fault);
	for (size_t i = 0; result == 0 && parsed->members[i]; i++)
		result = add_spec(meter, parsed->members[i]->text);
	opev_spec_free(parsed);
	free(expanded);
	return result;
}

int opev_meter_open_child(struct opev_meter *meter, pid_t child)
{
	if (refuse_if_open(meter) < 0)
		return -EBUSY;
	if (meter->opts.target == OPEV_TARGET_CHILD && child <= 0)
		return FAIL(&meter->ctx->fault, EINVAL, NOWHERE,
			    "the meter's target needs a child");
	if (meter_has(meter, OPEV_METER_SAMPLES) && !meter->tracker)
		return FAIL(&meter->ctx->fault, EINVAL, NOWHERE, "the meter has no tracker");
	RETURN_IF_MEMORY_RUNS_OUT(meter);
	events_complete(meter);
	if (!meter->whole)
		estimator_plan(meter);
	shares_plan(meter);
	arrange_groups(meter);
	open_on_target(meter, child);

	results_make(meter);
	meter->is_open = true;
	for (size_t i = 0; i < meter->parts.count && !meter->tracker; i++)
		if (meter_open_part(meter->parts.items[i]) < 0)
			return -ENOMEM;
	return results_count_refused(meter);
}

int meter_open_part(struct opev_meter *part)
{
	const struct opev_meter *const whole = part->whole;

	/* A plan's events are neighbours, and its first is the plan's event 0. */
	LIST_FOR_EACH(struct open_event, event, &whole->events)
		if (event->planned == opev_plan_event(event->plan, 0) &&
		    opev_meter_add(part, event->plan) < 0)
			return -ENOMEM;
	return opev_meter_open(part) < 0 ? -ENOMEM : 0;
}

int opev_meter_open(struct opev_meter *meter)
{
	return opev_meter_open_child(meter, 0);
}

int opev_meter_try(struct opev_meter *meter, const struct opev_counter *counter,
		   const struct opev_refusal **refusal)
{
	RETURN_IF_MEMORY_RUNS_OUT(meter);

	struct request request = { .cpu = -1,
				   .leader = -1,
				   .leader_config = leader_config_of(counter) };
	struct opev_refusal found = refusal_of_counter(meter, counter, &request.attr);

	request_set_planned(&request, counter);
	request.attr.disabled = 1;
	if (opev_counter_flags(counter) & OPEV_COUNTER_MACHINE_WIDE) {
		request.pid = -1;
		request.cpu = (int)strtol(opev_counter_cpus(counter), NULL, 10);
	}

	const int result = found.cause ? 0 : request_try(request);

	if (result < 0)
		found = refusal_explain(meter, &request, result);
	*refusal = found.cause ? arena_copy(&meter->arena, &found, sizeof(found)) : NULL;
	return 0;
}

bool opev_meter_target_ended(const struct opev_meter *meter)
{
	for (size_t i = 0; i < meter->tasks.count; i++)
		if (tasks_is_alive(meter->tasks.items[i],
				   meter->opts.target == OPEV_TARGET_PROCESSES))
			return false;
	return meter->tasks.count > 0;
}

void opev_meter_describe(const struct opev_meter *meter, opev_member_fn *visit, void *user)
{
	struct opev_member member = { 0 };

	/* Every cgroup has the same groups. */
	if (meter->parts.count && !meter->tracker)
		opev_meter_describe(meter->parts.items[0], visit, user);
	for (const struct group *group = meter->groups; group;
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
