/* SPDX-License-Identifier: MIT */
#include "count/groups.h"
#include "support/file.h"
#include "support/sized.h"
#include "support/tasks.h"

#include <stdlib.h>

#define CPU_FOLDER "/sys/devices/system/cpu"

enum {
	KNOWN_FLAGS = OPEV_METER_SEPARATE | OPEV_METER_EXACT | OPEV_METER_REGIONS |
		      OPEV_METER_SAMPLES | OPEV_METER_TREE | OPEV_METER_LATE | OPEV_METER_TRUSTING
};

/* What the context's sysroot does not say is taken from the running system. */
static const char *topology_text(const struct meter_scope *scope, struct arena *arena,
				 const char *name)
{
	const char *const text =
		file_read_value(arena, "%s" CPU_FOLDER "/%s", opev_ctx_sysroot(scope->ctx), name);

	return text ? text : file_read_value(arena, CPU_FOLDER "/%s", name);
}

int scope_domain(const struct meter_scope *scope, struct arena *arena, int cpu,
		 enum cpu_domain domain)
{
	static const char *const files[] = { [DOMAIN_PACKAGE] = "physical_package_id",
					     [DOMAIN_DIE] = "die_id",
					     [DOMAIN_CORE] = "core_id" };
	const char *const name = arena_printf(arena, "cpu%d/topology/%s", cpu, files[domain]);
	const char *const text = name ? topology_text(scope, arena, name) : NULL;

	return text ? (int)strtol(text, NULL, 10) : 0;
}

static int take_cpus(struct meter_scope *scope, struct arena *arena, const struct ids *cpus)
{
	struct fault *const fault = &scope->ctx->fault;

	if (scope->opts.target == OPEV_TARGET_CGROUPS && scope_has(scope, OPEV_METER_SEPARATE))
		return FAIL(fault, EINVAL, NOWHERE, "a cgroup has no result for each CPU");
	scope->cpus = cpus->count ? *cpus : scope->online;
	for (size_t i = 0; i < cpus->count; i++) {
		if (ids_has(&scope->online, cpus->items[i]))
			continue;

		const char *const online = ids_format(arena, &scope->online);

		fault_set(fault, NOWHERE, "CPU %d is not online", cpus->items[i]);
		fault_hint(fault, "choose among %s", online ? online : "");
		return -ENODEV;
	}
	return 0;
}

static int take_tasks(struct meter_scope *scope, const struct ids *tasks)
{
	const bool are_processes = scope->opts.target == OPEV_TARGET_PROCESSES;
	struct fault *const fault = &scope->ctx->fault;

	if (tasks->count ? scope->opts.target < OPEV_TARGET_PROCESSES : are_processes)
		return FAIL(fault, EINVAL, NOWHERE, "the ids do not suit the target");
	if (tasks->count && !tasks_proc_is_own()) {
		fault_set(fault, NOWHERE, "tasks cannot be looked up: " TASKS_FOREIGN_PROC);
		fault_hint(fault, TASKS_FOREIGN_PROC_HINT);
		return -ESRCH;
	}
	scope->tasks = *tasks;
	for (size_t i = 0; i < tasks->count; i++)
		if (!tasks_is_alive(tasks->items[i], are_processes))
			return FAIL(fault, ESRCH, NOWHERE, "there is no running %s %d",
				    are_processes ? "process" : "thread", tasks->items[i]);
	return 0;
}

int scope_init(struct meter_scope *scope, struct arena *arena, struct opev_ctx *ctx,
	       const struct opev_meter_opts *opts)
{
	struct ids ids = { 0 };

	*scope = (struct meter_scope){ .ctx = ctx };
	if ((opts && (opts->size < sizeof(opts->size) ||
		      !copy_sized(&scope->opts, sizeof(scope->opts), opts, opts->size))) ||
	    scope->opts.target > OPEV_TARGET_CGROUPS ||
	    (scope->opts.flags & ~(unsigned)KNOWN_FLAGS))
		return FAIL(&ctx->fault, EINVAL, NOWHERE,
			    "the meter's options have no size, or are newer than the library");

	const char *const online = topology_text(scope, arena, "online");

	if (!online || !ids_parse_cpus(arena, &scope->online, online))
		return FAIL(&ctx->fault, ENODEV, NOWHERE,
			    "cannot read a list of CPUs from %s" CPU_FOLDER "/online",
			    opev_ctx_sysroot(ctx));
	for (size_t i = 0; i < scope->opts.id_count; i++)
		ids_add(arena, &ids, scope->opts.ids[i]);
	return scope->opts.target >= OPEV_TARGET_CPUS ? take_cpus(scope, arena, &ids)
						      : take_tasks(scope, &ids);
}

void scope_warn(const struct meter_scope *scope, const char *message, const char *hint)
{
	const struct opev_diag diag = { .message = message,
					.hint = hint,
					.severity = OPEV_WARNING };

	if (scope->opts.on_warning && message)
		scope->opts.on_warning(scope->opts.user, &diag);
}
