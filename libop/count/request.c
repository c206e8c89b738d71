/* SPDX-License-Identifier: MIT */
#include "count/probes.h"

#include "resolve/plan.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

bool is_invalid(int result)
{
	return result == -EINVAL || result == -EOPNOTSUPP;
}

bool is_denied(int result)
{
	return result == -EACCES || result == -EPERM;
}

/* It takes a copy, since the kernel writes to an attr whose size it dislikes. */
static int open_once(struct open_request request)
{
	request.attr.size = sizeof(request.attr);
	/* To inherit it, the kernel would read its name from the child, and fail the fork(). */
	if (request.probe && request.attr.inherit)
		return -EPERM;
	if (request.probe && *request.probe)
		request.attr.config1 = (uintptr_t)request.probe;

	const long fd =
		syscall(SYS_perf_event_open, &request.attr,
			request.cgroup ? *request.cgroup : request.pid, request.cpu, request.leader,
			PERF_FLAG_FD_CLOEXEC | (request.cgroup ? PERF_FLAG_PID_CGROUP : 0));

	if (fd < 0)
		return -errno;
	if (!request.filter || ioctl((int)fd, PERF_EVENT_IOC_SET_FILTER, request.filter) == 0)
		return (int)fd;

	const int error = errno;

	syscall(SYS_close, fd);
	return -error;
}

void request_set_planned(const struct open_groups *groups, struct open_request *request,
			 const struct opev_counter *planned)
{
	const uint64_t tracepoint = probe_tracepoint(groups, planned);

	if (tracepoint) {
		request->attr.type = PERF_TYPE_TRACEPOINT;
		request->attr.config = tracepoint;
		request->attr.config2 = 0;
	}
	/* It is hit in no other mode, and so needs no right to one. */
	if (tracepoint && planned->native.only_mode == OPEV_MODE_USER)
		request->attr.exclude_kernel = request->attr.exclude_callchain_kernel = 1;
	request->planned = planned;
	request->filter = planned ? planned->filter : NULL;
	request->probe = planned && !tracepoint ? planned->native.probe : NULL;
	request->may_lose_precision = planned && planned->wants_most_precise;
}

/* Returns false if no form is left to try. */
static bool take_next_form(struct open_request *request, int result)
{
	struct perf_event_attr *const attr = &request->attr;

	/* Linux 6.0 added the count of losses, and 5.12 build ids. Members follow their leader. */
	if (is_invalid(result) && request->may_lose_precision && attr->precise_ip)
		attr->precise_ip--;
	else if (result == -EINVAL && request->leader < 0 && (attr->read_format & FORMAT_LOST))
		attr->read_format &= ~(uint64_t)FORMAT_LOST;
	else if (result == -EINVAL && attr->build_id)
		attr->build_id = 0;
	else if (result == -EINVAL && attr->ksymbol)
		attr->ksymbol = 0;
	/* A driver that cannot count guests, such as Apple's, wants to be told not to. */
	else if (result == -EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host)
		attr->exclude_guest = 1;
	else
		return false;
	return true;
}

int request_open(struct open_request *request)
{
	struct open_request form = *request;
	int result = open_once(form);

	while (take_next_form(&form, result))
		result = open_once(form);
	if (result >= 0)
		*request = form;
	return result;
}

struct perf_event_attr attr_of_leader(struct perf_event_attr attr, uint64_t config)
{
	attr.config = config;
	attr.config1 = attr.config2 = attr.sample_period = 0;
	attr.freq = 0;
	attr.precise_ip = 0;
	return attr;
}

int request_try(struct open_request request)
{
	const bool needs_leader = request.leader < 0 && request.leader_config;

	if (needs_leader) {
		struct open_request leader = request;

		leader.attr = attr_of_leader(request.attr, request.leader_config);
		request.leader = request_open(&leader);
		if (request.leader < 0)
			return request.leader;
		request.attr.pinned = request.attr.exclusive = 0;
	}

	const int fd = request_open(&request);

	if (fd >= 0)
		close(fd);
	if (needs_leader)
		close(request.leader);
	return fd < 0 ? fd : 0;
}
