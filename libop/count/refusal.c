/* SPDX-License-Identifier: MIT */
#include "count/refusal.h"

#include "support/attr.h"
#include "support/file.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

/* The highest kernel.perf_event_paranoid that lets an ordinary user measure each thing. */
enum { PARANOID_FOR_CPUS = 0, PARANOID_FOR_KERNEL = 1, PARANOID_FOR_USER = 2 };

static bool opens(const struct request *request)
{
	return request_try(*request) == 0;
}

/* Whether the most harmless counter there is opens on that task. */
static bool may_watch(pid_t pid)
{
	return opens(&(struct request){ .attr = { .type = PERF_TYPE_SOFTWARE,
						  .config = PERF_COUNT_SW_DUMMY,
						  .disabled = 1,
						  .exclude_kernel = 1 },
					.pid = pid,
					.cpu = -1,
					.leader = -1 });
}

/* The sysctl is read only to explain a refusal: capabilities and filters overrule it. */
static struct opev_refusal explain_permission(struct arena *arena, const struct request *request,
					      int error)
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
				     needs[needed], level),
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
	return REFUSAL(ABSENT, "the kernel does not support this event here",
		       "'opev list' shows this machine's events");
}

static struct opev_refusal explain_invalid(const struct request *request)
{
	struct request other = *request;

	other.leader = -1;
	other.attr.disabled = 1;
	if (request->leader >= 0 && (request->attr.pinned || request->attr.exclusive))
		return REFUSAL(OTHER, "only a whole group can be pinned or exclusive",
			       "put the modifier after the group, as in {a,b}:D");
	if (request->leader >= 0 && opens(&other))
		return REFUSAL(NO_ROOM, "it does not fit on the PMU with the rest of its group",
			       "split the group, or drop the braces to take turns");
	other.attr.precise_ip = 0;
	if (request->attr.precise_ip && opens(&other))
		return REFUSAL(OTHER, "the PMU cannot give that precision",
			       "ask for less, or for none");
	other.attr.sample_period = 0;
	other.attr.freq = 0;
	if (request->attr.sample_period && opens(&other))
		return REFUSAL(SAMPLING, "the PMU cannot sample this event, or not at that rate",
			       "see kernel.perf_event_max_sample_rate, or use 'opev count'");
	other.attr.exclude_user = other.attr.exclude_kernel = other.attr.exclude_hv = 0;
	other.attr.exclude_idle = other.attr.exclude_host = other.attr.exclude_guest = 0;
	if (opens(&other))
		return REFUSAL(OTHER, "the PMU cannot filter this event by mode",
			       "leave the mode out");
	other.pid = -1;
	other.cpu = 0;
	if (request->pid != -1 && opens(&other))
		return REFUSAL(ON_TASKS, "the PMU cannot follow a task", "measure whole CPUs");
	return REFUSAL(ABSENT, "the kernel rejects this event's code or settings",
		       "'opev explain' shows how they came about");
}

static struct opev_refusal explain_file_limit(struct arena *arena)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return REFUSAL(OTHER,
		       arena_printf(arena,
				    "the limit of %ju open files (RLIMIT_NOFILE) is too low for a "
				    "counter on each thread or CPU",
				    (uintmax_t)limit.rlim_cur),
		       "raise it with 'ulimit -n', or ask for fewer events");
}

static struct opev_refusal explain(struct opev_meter *meter, const struct request *request,
				   int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		/* The kernel checks permission first, but having it would not help. */
		if (lacks_core_pmu(meter->ctx, &request->attr))
			return explain_missing(meter->ctx, &request->attr);
		return explain_permission(&meter->arena, request, error);
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return explain_missing(meter->ctx, &request->attr);
	case EINVAL:
	case EOPNOTSUPP:
		return explain_invalid(request);
	case EMFILE:
		return explain_file_limit(&meter->arena);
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
		return REFUSAL(OTHER, arena_strdup(&meter->arena, strerror(error)), NULL);
	}
}

struct opev_refusal refusal_explain(struct opev_meter *meter, const struct request *request,
				    int result)
{
	struct opev_refusal refusal = explain(meter, request, -result);

	refusal.error = -result;
	return refusal;
}

struct opev_refusal refusal_of_counter(struct opev_meter *meter, const struct opev_counter *counter,
				       struct perf_event_attr *attr)
{
	const char *const cpu = opev_ctx_cpu_name(meter->ctx, 0);

	if (opev_counter_attr(counter, attr, sizeof(*attr)) < 0)
		return REFUSAL(OTHER, "it needs newer kernel headers than opev was built with",
			       NULL);
	if (!(opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN))
		return NO_REFUSAL;
	return REFUSAL(FOREIGN,
		       arena_printf(&meter->arena,
				    "its code is for another CPU, and would measure something else "
				    "on this one (events are being read for %s)",
				    cpu ? cpu : "an unknown CPU"),
		       "name one of this CPU's events");
}
