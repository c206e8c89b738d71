/* SPDX-License-Identifier: MIT */
#include "tools/session/counter.h"

#include "tools/session/kernel_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The highest kernel.perf_event_paranoid that lets an ordinary user measure each thing. */
enum { PARANOID_FOR_CPUS = 0, PARANOID_FOR_KERNEL = 1, PARANOID_FOR_USER = 2 };

void refusal_print(const struct refusal *refusal, const char *verb, const char *name)
{
	cli_error("cannot %s %s: %s", verb, name, refusal->cause);
	if (refusal->remedy)
		cli_hint("%s", refusal->remedy);
}

void refusal_free(struct refusal *refusal)
{
	free(refusal->cause);
	free(refusal->remedy);
	*refusal = (struct refusal){ 0 };
}

static struct refusal refuse(const char *cause, const char *remedy)
{
	return (struct refusal){ .cause = cli_must(strdup(cause)),
				 .remedy = remedy ? cli_must(strdup(remedy)) : NULL };
}

static bool raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur == limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

static int open_once(const struct counter_request *request)
{
	/* The kernel writes to the attr if it dislikes its size. */
	struct perf_event_attr attr = request->attr;

	attr.size = sizeof(attr);

	const long fd = syscall(SYS_perf_event_open, &attr, request->pid, request->cpu,
				request->leader, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int counter_open(const struct counter_request *request)
{
	const int result = open_once(request);

	return result == -EMFILE && raise_file_limit() ? open_once(request) : result;
}

int *counter_fds_new(size_t count)
{
	int *const fds = cli_must(calloc(count + 1, sizeof(*fds)));

	for (size_t i = 0; i < count; i++)
		fds[i] = -1;
	return fds;
}

void counter_fds_enable(const int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0)
			ioctl(fds[i], PERF_EVENT_IOC_ENABLE, 0);
}

void counter_fds_free(int *fds, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fds[i] >= 0)
			close(fds[i]);
	free(fds);
}

bool counter_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool counter_opens(const struct counter_request *request)
{
	const int fd = counter_open(request);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* Whether the most harmless counter there is opens on that task. */
static bool may_watch(pid_t pid)
{
	return counter_opens(&(struct counter_request){ .attr = { .type = PERF_TYPE_SOFTWARE,
								  .config = PERF_COUNT_SW_DUMMY,
								  .disabled = 1,
								  .exclude_kernel = 1 },
							.pid = pid,
							.cpu = -1,
							.leader = -1 });
}

/* The sysctl is read only to explain a refusal: capabilities and filters overrule it. */
static struct refusal explain_permission(const struct counter_request *request, int error)
{
	static const char *const needs[] = {
		[PARANOID_FOR_CPUS] = "measuring whole CPUs",
		[PARANOID_FOR_KERNEL] = "measuring kernel mode",
		[PARANOID_FOR_USER] = "measuring",
	};
	const long level = kernel_file_number("/proc/sys/kernel/perf_event_paranoid", -1);
	const int needed = request->pid == -1		   ? PARANOID_FOR_CPUS
			   : !request->attr.exclude_kernel ? PARANOID_FOR_KERNEL
							   : PARANOID_FOR_USER;
	const bool allowed_at_all = may_watch(0);

	if (!allowed_at_all && (error == EPERM || level <= PARANOID_FOR_USER))
		return refuse("perf_event_open is blocked, most likely by a container's seccomp "
			      "filter or a security module",
			      "allow the call; with Docker, use --cap-add PERFMON");
	if (allowed_at_all && request->pid > 0 && !may_watch(request->pid))
		return (struct refusal){
			.cause = cli_format("no permission to watch task %d", request->pid),
			.remedy = cli_format("run as its owner, or with CAP_PERFMON"),
		};
	/* Above the last level, Debian's and Ubuntu's kernels take no account of CAP_PERFMON. */
	if (level > needed)
		return (struct refusal){
			.cause = cli_format("%s is not permitted at kernel.perf_event_paranoid=%ld",
					    needs[needed], level),
			.remedy = cli_format("run 'sysctl kernel.perf_event_paranoid=%d' as root, "
					     "or give opev %s",
					     needed,
					     allowed_at_all ? "CAP_PERFMON" : "CAP_SYS_ADMIN"),
		};
	return refuse("the kernel keeps this event for privileged users",
		      "run as root, or give opev CAP_PERFMON");
}

static bool lacks_core_pmu(const struct opev_ctx *ctx, const struct perf_event_attr *attr)
{
	return (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
		attr->type == PERF_TYPE_RAW) &&
	       !opev_ctx_has_core_pmu(ctx);
}

static struct refusal explain_missing(const struct opev_ctx *ctx,
				      const struct perf_event_attr *attr)
{
	if (lacks_core_pmu(ctx, attr))
		return refuse("this machine has no core PMU",
			      "in a virtual machine, have the host expose one; "
			      "software events such as task-clock work without it");
	return refuse("the kernel does not support this event here",
		      "'opev list' shows this machine's events");
}

static struct refusal explain_invalid(const struct counter_request *request)
{
	struct counter_request other = *request;

	other.leader = -1;
	other.attr.disabled = 1;
	if (request->leader >= 0 && (request->attr.pinned || request->attr.exclusive))
		return refuse("only a whole group can be pinned or exclusive",
			      "put the modifier after the group, as in {a,b}:D");
	if (request->leader >= 0 && counter_opens(&other))
		return refuse("it does not fit on the PMU with the rest of its group",
			      "split the group, or drop the braces to take turns");
	other.attr.precise_ip = 0;
	if (request->attr.precise_ip && counter_opens(&other))
		return refuse("the PMU cannot give that precision", "ask for less, or for none");
	other.attr.sample_period = 0;
	other.attr.freq = 0;
	if (request->attr.sample_period && counter_opens(&other))
		return refuse("the PMU cannot sample this event, or not at that rate",
			      "see kernel.perf_event_max_sample_rate, or use 'opev count'");
	other.attr.exclude_user = other.attr.exclude_kernel = other.attr.exclude_hv = 0;
	other.attr.exclude_idle = other.attr.exclude_host = other.attr.exclude_guest = 0;
	if (counter_opens(&other))
		return refuse("the PMU cannot filter this event by mode", "leave the mode out");
	other.pid = -1;
	other.cpu = 0;
	if (request->pid != -1 && counter_opens(&other))
		return refuse("the PMU cannot follow a task", "measure whole CPUs, with -s");
	return refuse("the kernel rejects this event's code or settings",
		      "'opev explain' shows how they came about");
}

static struct refusal explain_file_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	return (struct refusal){
		.cause = cli_format("the limit of %ju open files (RLIMIT_NOFILE) is too low for a "
				    "counter on each thread or CPU",
				    (uintmax_t)limit.rlim_cur),
		.remedy = cli_format("raise it with 'ulimit -n', or ask for fewer events"),
	};
}

static struct refusal explain(const struct opev_ctx *ctx, const struct counter_request *request,
			      int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		/* The kernel checks permission first, but having it would not help. */
		if (lacks_core_pmu(ctx, &request->attr))
			return explain_missing(ctx, &request->attr);
		return explain_permission(request, error);
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return explain_missing(ctx, &request->attr);
	case EINVAL:
	case EOPNOTSUPP:
		return explain_invalid(request);
	case EMFILE:
		return explain_file_limit();
	case ENFILE:
		return refuse("the system has run out of open files", "raise fs.file-max");
	case EBUSY:
		return refuse("another program has the PMU to itself", "stop it, and try again");
	case ENOSPC:
		return refuse("the hardware has no counter left for it", "ask for fewer events");
	case E2BIG:
		return refuse("the group is too large, or a setting is newer than the kernel",
			      NULL);
	case ESRCH:
		return refuse("the task has ended", NULL);
	case ENOSYS:
		return refuse(
			"perf_event_open is missing here",
			"use a kernel with CONFIG_PERF_EVENTS, outside any sandbox that hides it");
	default:
		return refuse(strerror(error), NULL);
	}
}

struct refusal counter_explain(const struct opev_ctx *ctx, const struct counter_request *request,
			       int result)
{
	struct refusal refusal = explain(ctx, request, -result);

	refusal.error = -result;
	return refusal;
}

struct refusal counter_refuse_foreign(const struct opev_ctx *ctx,
				      const struct opev_counter *counter)
{
	if (!(opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN))
		return (struct refusal){ 0 };

	const char *const cpu = opev_ctx_cpu_name(ctx, 0);

	return (struct refusal){
		.cause = cli_format("its code is for another CPU, and would measure something else "
				    "on this one (events are being read for %s)",
				    cpu ? cpu : "an unknown CPU"),
		.remedy = cli_format("name one of this CPU's events, without --cpu-type; "
				     "'opev encode' shows another CPU's codes"),
	};
}
