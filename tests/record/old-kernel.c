/* SPDX-License-Identifier: MIT */
/*
 * Preloaded, this refuses what Linux 5.11 lacks: counts of lost samples, and build ids. It also
 * refuses to sample a hardware event, as a PMU without an interrupt does.
 */
#include "tools/perfdata/format.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

static int refusal(const struct perf_event_attr *attr)
{
	if (attr->build_id || (attr->read_format & PERFDATA_FORMAT_LOST))
		return EINVAL;
	return attr->type == PERF_TYPE_HARDWARE && attr->sample_period ? EOPNOTSUPP : 0;
}

__attribute__((visibility("default"), no_sanitize("address"))) long syscall(long sysno, ...)
{
	va_list list;

	va_start(list, sysno);

	const struct perf_event_attr *const attr = va_arg(list, void *);
	const long pid = va_arg(list, long), cpu = va_arg(list, long), leader = va_arg(list, long);
	const long flags = va_arg(list, long), sixth = va_arg(list, long);
	long (*next)(long, ...);

	va_end(list);
	if (sysno == SYS_perf_event_open && refusal(attr)) {
		errno = refusal(attr);
		return -1;
	}
	*(void **)&next = dlsym(RTLD_NEXT, "syscall");
	return next(sysno, attr, pid, cpu, leader, flags, sixth);
}
