/* SPDX-License-Identifier: MIT */
#include "count/request.h"

#include <errno.h>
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
static int open_once(struct request request)
{
	request.attr.size = sizeof(request.attr);

	const long fd = syscall(SYS_perf_event_open, &request.attr, request.pid, request.cpu,
				request.leader, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

/* Returns false if no form is left to try. */
static bool take_next_form(struct request *request, int result)
{
	struct perf_event_attr *const attr = &request->attr;

	/* Linux 6.0 added the count of losses, and 5.12 build ids. Members follow their leader. */
	if (result == -EINVAL && request->leader < 0 && (attr->read_format & FORMAT_LOST))
		attr->read_format &= ~(uint64_t)FORMAT_LOST;
	else if (result == -EINVAL && attr->build_id)
		attr->build_id = 0;
	/* A driver that cannot count guests, such as Apple's, wants to be told not to. */
	else if (result == -EOPNOTSUPP && !attr->exclude_guest && !attr->exclude_host)
		attr->exclude_guest = 1;
	else
		return false;
	return true;
}

int request_open(struct request *request)
{
	struct request form = *request;
	int result = open_once(form);

	while (take_next_form(&form, result))
		result = open_once(form);
	if (result >= 0)
		*request = form;
	return result;
}

int request_try(struct request request)
{
	const int fd = request_open(&request);

	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}
