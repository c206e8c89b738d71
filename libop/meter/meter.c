/* SPDX-License-Identifier: MIT */
/* The public calls on a meter. They check its state, and hand the work to its kind. */
#include "count/meter.h"

#include "estimate/estimator.h"
#include "support/clock.h"
#include "support/sized.h"
#include "support/tasks.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

static const struct meter_kind *kind_for(const struct opev_meter_opts *given)
{
	struct opev_meter_opts opts = { 0 };

	if (given)
		copy_sized(&opts, sizeof(opts), given, given->size);
	if (opts.flags & OPEV_METER_SAMPLES)
		return &sampling_kind;
	if (opts.flags & OPEV_METER_REGIONS)
		return &regions_kind;
	return opts.target == OPEV_TARGET_CGROUPS ? &cgroups_kind : &counting_kind;
}

int opev_meter_new(struct opev_ctx *ctx, const struct opev_meter_opts *opts,
		   struct opev_meter **out)
{
	const struct meter_kind *const kind = kind_for(opts);
	struct opev_meter *const meter = calloc(1, kind->size);

	*out = NULL;
	if (!meter)
		return FAIL_NO_MEMORY(&ctx->fault);

	struct open_groups *const groups = &meter->groups;

	meter->kind = kind;
	meter->events = (struct open_events){ groups, kind->refuse, .stand_in = kind->stand_in };
	groups->scope = &meter->scope;
	groups->has_rings = kind->has_rings;
	groups->read_often = kind->read_often;

	int result = scope_init(&meter->scope, &groups->arena, ctx, opts);

	groups->awaits_exec = meter->scope.opts.target == OPEV_TARGET_CHILD &&
			      !scope_has(&meter->scope, OPEV_METER_LATE);
	if (groups->arena.has_failed)
		result = groups_status(groups);
	if (result == 0 && kind->init)
		kind->init(meter);
	if (result < 0)
		opev_meter_free(meter);
	else
		*out = meter;
	return result;
}

static void cgroup_free(struct cgroup *cgroup)
{
	if (cgroup->fd >= 0)
		close(cgroup->fd);
	free(cgroup);
}

void opev_meter_free(struct opev_meter *meter)
{
	if (!meter)
		return;
	if (meter->kind->free)
		meter->kind->free(meter);
	if (meter->estimator)
		estimator_close(meter->estimator);
	exec_guard_close(&meter->guard);
	groups_free(&meter->groups);
	for (size_t i = 0; i < meter->cgroups.count; i++)
		cgroup_free(meter->cgroups.items[i]);
	free(meter->cgroups.items);
	free(meter);
}

static int check_closed(const struct opev_meter *meter)
{
	return meter->is_open ? FAIL(&meter->scope.ctx->fault, EBUSY, NOWHERE, "the meter is open")
			      : groups_status(&meter->groups);
}

int opev_meter_add(struct opev_meter *meter, const struct opev_plan *plan)
{
	const int result = check_closed(meter);

	if (result < 0)
		return result;
	if (meter->kind->add)
		meter->kind->add(meter, plan);
	else
		events_add(&meter->events, plan, NULL);
	return groups_status(&meter->groups);
}

int opev_meter_add_list(struct opev_meter *meter, const char *list)
{
	const struct opev_meter_opts *const opts = &meter->scope.opts;
	const unsigned sampling = opts->flags & OPEV_METER_SAMPLES ? OPEV_RESOLVE_SAMPLING : 0;
	struct opev_plan *plan;
	const int result =
		groups_resolve(&meter->groups, list, OPEV_RESOLVE_LIST | sampling, &plan);

	for (size_t i = 0; result == 0 && opts->on_warning && opev_plan_warning(plan, i); i++)
		opts->on_warning(opts->user, opev_plan_warning(plan, i));
	return result < 0 ? result : opev_meter_add(meter, plan);
}

int opev_meter_open_child(struct opev_meter *meter, pid_t child)
{
	const struct meter_scope *const scope = &meter->scope;
	int result = check_closed(meter);

	if (result < 0)
		return result;
	if (scope->opts.target == OPEV_TARGET_CHILD) {
		if (child <= 0)
			return FAIL(&scope->ctx->fault, EINVAL, NOWHERE,
				    "the meter's target needs a child");
		meter->groups.child = child;
		exec_guard_close(&meter->guard);
		/* The groups' own rings need all the memory that may be locked. */
		exec_guard_open(&meter->guard, child,
				meter->groups.has_rings ? NULL : &scope->online);
	}
	LIST_FOR_EACH(int, task, &scope->tasks)
		exec_guard_look_at(&meter->guard, *task);
	meter_plan(meter);
	result = meter->kind->open(meter);
	meter->is_open = result >= 0;
	return result;
}

int opev_meter_open(struct opev_meter *meter)
{
	return opev_meter_open_child(meter, 0);
}

int opev_meter_try(struct opev_meter *meter, const struct opev_counter *counter,
		   const struct opev_refusal **refusal)
{
	struct open_groups *const groups = &meter->groups;
	struct open_request request = { .cpu = -1,
					.leader = -1,
					.leader_config = leader_config_of(counter) };
	struct opev_refusal found = refusal_of_counter(groups, counter, &request.attr);

	request_set_planned(groups, &request, counter);
	request.attr.disabled = 1;
	/* A wait is told by records, which need no right to count the kernel. */
	request.attr.exclude_kernel |= counter->state && counter->state->waits;
	if (opev_counter_flags(counter) & OPEV_COUNTER_MACHINE_WIDE) {
		request.pid = -1;
		request.cpu = (int)strtol(opev_counter_cpus(counter), NULL, 10);
	}

	const int result = found.cause ? 0 : request_try(request);

	if (result < 0)
		found = refusal_explain(groups, &request, result);
	*refusal = found.cause ? arena_copy(&groups->arena, &found, sizeof(found)) : NULL;
	return groups_status(groups);
}

static int open_cgroup(struct cgroup *cgroup, const char *folder, struct fault *fault)
{
	struct statfs system;

	cgroup->fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (cgroup->fd < 0) {
		const int code = errno;

		fault_set(fault, NOWHERE, "cannot open the cgroup %s: %s", folder, strerror(code));
		if (code == EACCES)
			fault_hint(
				fault,
				"it takes the right to read that folder, or CAP_DAC_READ_SEARCH");
		else if (code == EMFILE)
			fault_hint(fault, "raise the limit with 'ulimit -n'");
		return -code;
	}
	if (fstatfs(cgroup->fd, &system) < 0 ||
	    (system.f_type != CGROUP2_SUPER_MAGIC && system.f_type != CGROUP_SUPER_MAGIC))
		return FAIL(fault, ENOTDIR, NOWHERE, "%s is not a cgroup", folder);
	return 0;
}

int opev_meter_add_cgroup(struct opev_meter *meter, const char *folder, const char *name)
{
	struct fault *const fault = &meter->scope.ctx->fault;

	if (meter->scope.opts.target != OPEV_TARGET_CGROUPS || !meter->kind->add_cgroup)
		return FAIL(fault, EINVAL, NOWHERE, "this meter takes no cgroup");

	const size_t name_size = strlen(name) + 1;
	struct cgroup *const cgroup = calloc(1, sizeof(*cgroup) + name_size + strlen(folder) + 1);

	if (!cgroup ||
	    list_grow(NULL, &meter->cgroups.items, meter->cgroups.count, sizeof(void *)) < 0) {
		free(cgroup);
		return FAIL_NO_MEMORY(fault);
	}
	cgroup->view.name = memcpy(cgroup + 1, name, name_size);
	cgroup->folder = memcpy((char *)(cgroup + 1) + name_size, folder, strlen(folder) + 1);

	int result = open_cgroup(cgroup, folder, fault);

	if (result == 0)
		result = meter->kind->add_cgroup(meter, cgroup);
	if (result < 0)
		cgroup_free(cgroup);
	else
		meter->cgroups.items[meter->cgroups.count++] = cgroup;
	return result;
}

const struct opev_cgroup *opev_meter_cgroup(const struct opev_meter *meter, size_t index)
{
	return index < meter->cgroups.count ? &meter->cgroups.items[index]->view : NULL;
}

void opev_meter_drop_cgroup(struct opev_meter *meter, size_t index)
{
	if (index >= meter->cgroups.count || !meter->kind->drop_cgroup)
		return;

	struct cgroup **const at = &meter->cgroups.items[index];

	meter->kind->drop_cgroup(meter, index);
	cgroup_free(*at);
	memmove(at, at + 1, (--meter->cgroups.count - index) * sizeof(void *));
}

static void call(struct opev_meter *meter, void (*work)(struct opev_meter *meter))
{
	if (meter->is_open && work)
		work(meter);
}

void opev_meter_start(struct opev_meter *meter)
{
	if (meter->groups.is_running)
		return;
	call(meter, meter->kind->start);
	meter->next_tick_at = meter->groups.started_at + SLICE_NS;
}

void opev_meter_stop(struct opev_meter *meter)
{
	if (meter->groups.is_running)
		call(meter, meter->kind->stop);
}

static void take_readings(struct opev_meter *meter)
{
	groups_read(&meter->groups);
	call(meter, meter->kind->read);
}

void opev_meter_read(struct opev_meter *meter)
{
	take_readings(meter);
	call(meter, meter->kind->update);
}

void opev_meter_next_interval(struct opev_meter *meter)
{
	if (!meter->is_open)
		return;
	groups_next_interval(&meter->groups);
	if (meter->estimator)
		estimator_next_interval(meter->estimator);
	call(meter, meter->kind->next_interval);
}

void opev_meter_reset(struct opev_meter *meter)
{
	take_readings(meter);
	opev_meter_next_interval(meter);
}

static uint64_t tick_slices(struct opev_meter *meter)
{
	if (!meter->guard.child && !(meter->estimator && meter->estimator->estimates.count))
		return UINT64_MAX;

	const uint64_t now = monotonic_ns();

	if (now < meter->next_tick_at)
		return meter->next_tick_at - now;
	if (meter->groups.is_running && meter->estimator)
		estimator_tick(meter->estimator);
	exec_guard_follow(&meter->guard);
	meter->next_tick_at = monotonic_ns() + SLICE_NS;
	return SLICE_NS;
}

uint64_t opev_meter_tick(struct opev_meter *meter)
{
	const uint64_t for_states =
		meter->is_open && meter->kind->follow ? meter->kind->follow(meter) : UINT64_MAX;
	const uint64_t for_slices = tick_slices(meter);
	const uint64_t wait = for_states < for_slices ? for_states : for_slices;

	return wait == UINT64_MAX ? 0 : wait;
}

bool opev_meter_target_ended(const struct opev_meter *meter)
{
	const struct meter_scope *const scope = &meter->scope;

	for (size_t i = 0; i < scope->tasks.count; i++)
		if (tasks_is_alive(scope->tasks.items[i],
				   scope->opts.target == OPEV_TARGET_PROCESSES))
			return false;
	return scope->tasks.count > 0;
}

const char *opev_meter_lost_child(const struct opev_meter *meter)
{
	return exec_guard_lost_child(&meter->guard);
}

void opev_meter_check_child(struct opev_meter *meter, uint64_t user_ns, uint64_t system_ns)
{
	exec_guard_follow(&meter->guard);
	exec_guard_doubt(&meter->guard, &meter->groups, user_ns, system_ns);
}

const struct opev_result *opev_meter_result(const struct opev_meter *meter, size_t index)
{
	if (!meter->is_open)
		return NULL;
	if (meter->kind->result)
		return meter->kind->result(meter, index);
	return index < meter->events.results.count ? &meter->events.results.items[index].view
						   : NULL;
}

double opev_meter_elapsed(const struct opev_meter *meter)
{
	return groups_elapsed(&meter->groups);
}

void opev_meter_describe(const struct opev_meter *meter, opev_member_fn *visit, void *user)
{
	if (meter->kind->describe)
		meter->kind->describe(meter, visit, user);
	groups_describe(&meter->groups, visit, user);
}
