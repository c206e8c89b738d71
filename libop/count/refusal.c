/* SPDX-License-Identifier: MIT */
/* What the kernel's errors mean, and what to change. */
#include "count/probes.h"

#include "support/attr.h"
#include "support/file.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <sys/param.h>
#include <unistd.h>

/* The highest kernel.perf_event_paranoid that lets an ordinary user measure each thing. */
enum { PARANOID_FOR_CPUS = 0, PARANOID_FOR_KERNEL = 1, PARANOID_FOR_USER = 2 };

static const struct demand *find_demand(const struct opev_counter *counter)
{
	if (!counter || !(counter->flags & OPEV_COUNTER_CORE) || attr_is_generic(&counter->attr))
		return NULL;
	LIST_FOR_EACH(struct demand, demand, &counter->core->defs.demands)
		if ((counter->attr.config & demand->mask) == demand->code)
			return demand;
	return NULL;
}

uint64_t leader_config_of(const struct opev_counter *counter)
{
	const struct demand *const demand = find_demand(counter);

	return demand && demand->leader != counter->attr.config ? demand->leader : 0;
}

static bool opens(const struct open_request *request)
{
	return request_try(*request) == 0;
}

/* Whether the most harmless counter there is opens on that task. */
static bool may_watch(pid_t pid)
{
	return opens(&(struct open_request){ .attr = { .type = PERF_TYPE_SOFTWARE,
						       .config = PERF_COUNT_SW_DUMMY,
						       .disabled = 1,
						       .exclude_kernel = 1 },
					     .pid = pid,
					     .cpu = -1,
					     .leader = -1 });
}

/* The sysctl is read only to explain a refusal: capabilities and filters overrule it. */
static struct opev_refusal explain_permission(struct arena *arena,
					      const struct open_request *request, int error)
{
	static const char *const needs[] = {
		[PARANOID_FOR_CPUS] = "measuring whole CPUs",
		[PARANOID_FOR_KERNEL] = "measuring kernel mode",
		[PARANOID_FOR_USER] = "measuring",
	};
	const long level = file_read_number("/proc/sys/kernel/perf_event_paranoid", -1);
	const int needed = request->pid == -1		   ? PARANOID_FOR_CPUS
			   : !request->attr.exclude_kernel ? PARANOID_FOR_KERNEL
							   : PARANOID_FOR_USER;
	const bool allowed_at_all = may_watch(0);

	if (!allowed_at_all && (error == EPERM || level <= PARANOID_FOR_USER))
		return REFUSAL(PERMISSION,
			       "perf_event_open is blocked, most likely by a container's seccomp "
			       "filter or a security module",
			       "allow the call; with Docker, use --cap-add PERFMON");
	if (allowed_at_all && request->pid > 0 && !may_watch(request->pid))
		return REFUSAL(PERMISSION,
			       arena_printf(arena, "no permission to watch task %d", request->pid),
			       "run as its owner, or with CAP_PERFMON");
	/* Above the last level, Debian's and Ubuntu's kernels take no account of CAP_PERFMON. */
	if (level > needed)
		return REFUSAL(
			PERMISSION,
			arena_printf(arena, "%s is not permitted at kernel.perf_event_paranoid=%ld",
				     request->cgroup ? "measuring a cgroup" : needs[needed], level),
			arena_printf(arena,
				     "run 'sysctl kernel.perf_event_paranoid=%d' as root, "
				     "or give the program %s",
				     needed, allowed_at_all ? "CAP_PERFMON" : "CAP_SYS_ADMIN"));
	return REFUSAL(PERMISSION, "the kernel keeps this event for privileged users",
		       "run as root, or give the program CAP_PERFMON");
}

static bool lacks_core_pmu(const struct opev_ctx *ctx, const struct perf_event_attr *attr)
{
	return (attr_is_generic(attr) || attr->type == PERF_TYPE_RAW) &&
	       !opev_ctx_has_core_pmu(ctx);
}

static struct opev_refusal explain_missing(const struct opev_ctx *ctx,
					   const struct perf_event_attr *attr)
{
	if (lacks_core_pmu(ctx, attr))
		return REFUSAL(ABSENT, "this machine has no core PMU",
			       "in a virtual machine, have the host expose one; "
			       "software events such as task-clock work without it");
	if (attr_is_generic(attr))
		return REFUSAL(ABSENT,
			       "the kernel does not support this event here: its driver has no "
			       "code for it on this CPU",
			       "name one of the CPU's own events, which 'opev list' shows");
	return REFUSAL(ABSENT, "the kernel does not support this event here",
		       "'opev list' shows this machine's events");
}

/*
 * A driver gives one error for many causes. The next three take one setting after another out of
 * the request, and blame the first without which it opens.
 */
static struct opev_refusal blame_sampling(struct open_request *request, int error)
{
	enum { LONG_PERIOD = 1 << 24 };
	const struct perf_event_attr asked = request->attr;

	request->attr.precise_ip = 0;
	if (asked.precise_ip && opens(request))
		return asked.sample_period ? REFUSAL(OTHER, "the PMU cannot give that precision",
						     "ask for less, or for none")
					   : REFUSAL(OTHER,
						     "the PMU cannot give that precision to a "
						     "count, only to samples",
						     "leave the precision out");
	if (!asked.sample_period)
		return NO_REFUSAL;
	request->attr.freq = 0;
	request->attr.sample_period = LONG_PERIOD;
	if (opens(request))
		return REFUSAL(OTHER, "the PMU cannot sample this event at that rate",
			       "give a longer period, as in NAME:1000000");
	request->attr.sample_period = 0;
	if (!opens(request))
		return NO_REFUSAL;
	return REFUSAL(
		SAMPLING,
		error == EOPNOTSUPP
			? "the PMU cannot sample this event, since its counter has no interrupt"
			: "the PMU cannot sample this event, only count it",
		"use 'opev count', or sample cpu-clock");
}

static struct opev_refusal blame_filters(struct open_request *request)
{
	struct perf_event_attr *const attr = &request->attr;
	const bool has_others = attr->exclude_idle || attr->exclude_host || attr->exclude_guest;

	attr->exclude_idle = attr->exclude_host = attr->exclude_guest = 0;
	if (has_others && opens(request))
		return REFUSAL(OTHER,
			       "the PMU cannot filter this event by guest, host or idle time",
			       "leave out :G, :H and :I");

	struct open_request unfiltered = *request;

	unfiltered.attr.exclude_user = unfiltered.attr.exclude_kernel = unfiltered.attr.exclude_hv =
		0;
	if (opens(&unfiltered))
		return REFUSAL(OTHER, "the PMU cannot filter this event by mode",
			       "leave the mode out");
	unfiltered.pid = -1;
	unfiltered.cpu = MAX(request->cpu, 0);
	unfiltered.attr.inherit = unfiltered.attr.enable_on_exec = 0;
	if (request->pid != -1 && opens(&unfiltered))
		return REFUSAL(ON_TASKS, "the PMU cannot follow a task", "measure whole CPUs");
	return NO_REFUSAL;
}

static struct opev_refusal blame_code(struct arena *arena, struct open_request *request)
{
	const struct demand *const demand = find_demand(request->planned);
	struct perf_event_attr *const attr = &request->attr;
	const uint64_t extra = attr->config1 ? attr->config1 : attr->config2;
	const uint64_t native = request->planned ? request->planned->native.config[0] : 0;

	attr->config1 = attr->config2 = 0;
	if (extra && opens(request))
		return REFUSAL(OTHER,
			       arena_printf(arena,
					    "the driver does not allow %#" PRIx64
					    " in this event's extra register",
					    extra),
			       "choose other masks or values; 'opev explain' shows which set it");
	if (native && native != attr->config) {
		const uint64_t changed = native ^ attr->config;

		attr->config = native;
		if (opens(request))
			return REFUSAL(OTHER,
				       arena_printf(arena,
						    "the driver takes this event, but not with the "
						    "modifiers in bits %#" PRIx64,
						    changed),
				       "leave them out; 'opev explain' shows which set them");
	}
	if (demand && *demand->reason)
		return REFUSAL(ABSENT, demand->reason, demand->hint);
	return REFUSAL(ABSENT, "the kernel rejects this event's code or settings",
		       "'opev explain' shows how they came about");
}

static struct opev_refusal explain_invalid(struct open_groups *groups,
					   const struct open_request *request, int error)
{
	struct open_request other = *request;

	other.leader = -1;
	other.attr.disabled = 1;
	if (request->leader >= 0 && (request->attr.pinned || request->attr.exclusive))
		return REFUSAL(OTHER, "only a whole group can be pinned or exclusive",
			       "put the modifier after the group, as in {a,b}:D");
	if (request->leader >= 0 && opens(&other))
		return REFUSAL(NO_ROOM, "it does not fit on the PMU with the rest of its group",
			       "split the group, or drop the braces to take turns");

	struct opev_refusal refusal = blame_sampling(&other, error);

	if (!refusal.cause)
		refusal = blame_filters(&other);
	if (refusal.cause)
		return refusal;
	return attr_is_generic(&other.attr) ? explain_missing(groups->scope->ctx, &other.attr)
					    : blame_code(&groups->arena, &other);
}

static bool is_cgroup_at_fault(const struct open_request *request, int error)
{
	struct open_request plain = { .attr = { .type = PERF_TYPE_SOFTWARE, .disabled = 1 },
				      .pid = -1,
				      .cpu = request->cpu,
				      .leader = -1,
				      .cgroup = request->cgroup };

	if (!request->cgroup || request_try(plain) != -error)
		return false;
	plain.cgroup = NULL;
	return opens(&plain);
}

static struct opev_refusal explain(struct open_groups *groups, const struct open_request *request,
				   int error)
{
	if (is_cgroup_at_fault(request, error))
		return REFUSAL(
			OTHER, "the kernel has no such cgroup in its perf_event controller",
			"it may have been removed, the root's cgroup.subtree_control may be empty, "
			"or the kernel may lack CONFIG_CGROUP_PERF");
	switch (error) {
	case EACCES:
	case EPERM:
		/* The kernel checks permission first, but having it would not help. */
		if (lacks_core_pmu(groups->scope->ctx, &request->attr))
			return explain_missing(groups->scope->ctx, &request->attr);
		return explain_permission(&groups->arena, request, error);
	case ENXIO:
		if (!request->attr.config1)
			return explain_missing(groups->scope->ctx, &request->attr);
		return REFUSAL(ABSENT,
			       "the event needs an extra register, which this machine hides, as a "
			       "virtual one often does",
			       "measure on the host, or choose an event with no config1");
	case ENOENT:
	case ENODEV:
		return explain_missing(groups->scope->ctx, &request->attr);
	case EINVAL:
	case EOPNOTSUPP:
		return explain_invalid(groups, request, error);
	case EMFILE:
		return REFUSAL(OTHER,
			       arena_printf(&groups->arena,
					    "the limit of %ld open files (RLIMIT_NOFILE) is too "
					    "low for a counter on each thread or CPU",
					    sysconf(_SC_OPEN_MAX)),
			       "raise it with 'ulimit -n', or ask for fewer events");
	case ENFILE:
		return REFUSAL(OTHER, "the system has run out of open files", "raise fs.file-max");
	case EBUSY:
		return REFUSAL(OTHER, "another program has the PMU to itself",
			       "stop it, and try again");
	case ENOSPC:
		return REFUSAL(NO_ROOM, "the hardware has no counter left for it",
			       "ask for fewer events");
	case E2BIG:
		return REFUSAL(OTHER,
			       "the group is too large, or a setting is newer than the kernel",
			       NULL);
	case ENOSYS:
		return REFUSAL(
			OTHER, "perf_event_open is missing here",
			"use a kernel with CONFIG_PERF_EVENTS, outside any sandbox that hides it");
	default:
		return REFUSAL(OTHER, arena_strdup(&groups->arena, strerror(error)), NULL);
	}
}

/* The NAME of each "field:TYPE NAME[N];" in a tracepoint's format file. */
static const char *list_fields(struct open_groups *groups, const struct opev_counter *counter)
{
	const char *const events =
		tracefs_folder(&groups->arena, opev_ctx_sysroot(groups->scope->ctx));
	const char *const fields = "common_pid, comm, cpu", *own = "", *system, *name;
	const char *const format =
		events && opev_counter_tracepoint(counter, &system, &name)
			? file_read_text(&groups->arena, "%s/%s/%s/format", events, system, name)
			: NULL;

	for (const char *field = format; own && field && (field = strstr(field, "field:"));
	     field++) {
		const char *end = field + strcspn(field, ";\n"), *start;

		while (end[-1] == ']' && memchr(field, '[', (size_t)(end - field)))
			end = memrchr(field, '[', (size_t)(end - field));
		for (start = end; !strchr(" *:", start[-1]);)
			start--;
		if (strncmp(start, "common_", strlen("common_")) != 0)
			own = arena_printf(&groups->arena, "%s%.*s, ", own, (int)(end - start),
					   start);
	}
	own = own ? arena_printf(&groups->arena, "%s%s", own, fields) : NULL;
	return own ? own : fields;
}

static struct opev_refusal explain_probe(const struct opev_counter *counter, int error)
{
	if (error == EACCES || error == EPERM)
		return REFUSAL(PERMISSION, "the kernel keeps probes for privileged users",
			       counter->native.only_mode == OPEV_MODE_USER
				       ? "run as root, or give the program CAP_SYS_ADMIN"
				       : "run as root, or give the program CAP_PERFMON; a kernel "
					 "in lockdown allows none");
	if (error == EMFILE || error == ENFILE || error == ENOSYS || error == ENOMEM)
		return NO_REFUSAL;
	return REFUSAL(
		ABSENT, "the kernel cannot put a probe there",
		"choose the start of an instruction, or for a return probe that of a function; "
		"some functions and file systems take none");
}

static struct opev_refusal explain_breakpoint(struct arena *arena,
					      const struct perf_event_attr *attr, int error)
{
	if (error == ENOSPC)
		return REFUSAL(NO_ROOM, "the CPU has no breakpoint register left",
			       "watch fewer addresses; x86 has room for four");
	if (error != EINVAL && error != EOPNOTSUPP)
		return NO_REFUSAL;
	if (attr->bp_type != HW_BREAKPOINT_X && attr->bp_addr % attr->bp_len)
		return REFUSAL(OTHER,
			       arena_printf(arena,
					    "the address is no multiple of the length, %" PRIu64,
					    (uint64_t)attr->bp_len),
			       "give the variable's size, as in mem:ADDRESS/1");
	return REFUSAL(OTHER, "the CPU cannot watch that address for that length and access",
		       attr->bp_type == HW_BREAKPOINT_R
			       ? "not every CPU can watch reads alone: write :rw"
			       : "give a length of 1, 2, 4 or 8, and none with :x");
}

/* It has no cause unless the error is particular to a filter, a probe or a breakpoint. */
static struct opev_refusal explain_traced(struct open_groups *groups,
					  const struct open_request *request, int error)
{
	struct open_request unfiltered = *request;

	unfiltered.filter = NULL;
	if (request->filter && request_try(unfiltered) == 0)
		return REFUSAL(OTHER,
			       arena_printf(&groups->arena, "the kernel rejects the filter \"%s\"",
					    request->filter),
			       arena_printf(&groups->arena,
					    "the fields are %s; text goes in single quotes",
					    list_fields(groups, request->planned)));
	if (request->planned && request->planned->native.probe)
		return explain_probe(request->planned, error);
	return request->attr.type == PERF_TYPE_BREAKPOINT
		       ? explain_breakpoint(&groups->arena, &request->attr, error)
		       : NO_REFUSAL;
}

struct opev_refusal refusal_explain(struct open_groups *groups, const struct open_request *request,
				    int result)
{
	struct opev_refusal refusal = explain_traced(groups, request, -result);

	if (!refusal.cause)
		refusal = explain(groups, request, -result);
	refusal.error = -result;
	return refusal;
}

struct opev_refusal refusal_of_counter(struct open_groups *groups,
				       const struct opev_counter *counter,
				       struct perf_event_attr *attr)
{
	const char *const cpu = opev_ctx_cpu_name(groups->scope->ctx, 0);

	if (opev_counter_attr(counter, attr, sizeof(*attr)) == -EINVAL)
		return REFUSAL(OTHER, "it needs newer kernel headers than opev was built with",
			       NULL);
	if (!(opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN))
		return probe_place(groups, counter);
	return REFUSAL(FOREIGN,
		       arena_printf(&groups->arena,
				    "its code is for another CPU, and would measure something else "
				    "on this one (events are being read for %s)",
				    cpu ? cpu : "an unknown CPU"),
		       "name one of this CPU's events");
}
