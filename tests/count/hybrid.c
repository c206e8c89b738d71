/* SPDX-License-Identifier: MIT */
/*
 * Preloaded, this makes CPU 0 a core of PMU type 4 and CPU 1 a core of type 10. Each of their
 * events becomes a count of page faults that is bound to that CPU, so the kernel gives the times
 * enabled and running that it would on a hybrid machine.
 */
#include "support/attr.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ATTR, PID, CPU, ARGUMENTS = 6 };
enum { BIG_TYPE = 4, SMALL_TYPE = 10, TYPE_SHIFT = 32 };

/* Like the real one, it takes six arguments however many were given. */
__attribute__((visibility("default"), no_sanitize("address"))) long syscall(long sysno, ...)
{
	long (*real)(long, ...);
	long rest[ARGUMENTS];
	va_list list;

	*(void **)&real = dlsym(RTLD_NEXT, "syscall");
	va_start(list, sysno);

	struct perf_event_attr *const attr = va_arg(list, void *);

	for (int i = PID; i < ARGUMENTS; i++)
		rest[i] = va_arg(list, long);
	va_end(list);
	if (sysno == SYS_perf_event_open) {
		const __u64 type = attr_is_generic(attr) ? attr->config >> TYPE_SHIFT : attr->type;
		const int cpu = type == BIG_TYPE ? 0 : 1;

		if (type == BIG_TYPE || type == SMALL_TYPE) {
			if ((int)rest[CPU] >= 0 && (int)rest[CPU] != cpu) {
				errno = ENOENT;
				return -1;
			}
			attr->type = PERF_TYPE_SOFTWARE;
			attr->config = PERF_COUNT_SW_PAGE_FAULTS;
			rest[CPU] = cpu;
		}
	}
	return real(sysno, attr, rest[1], rest[2], rest[3], rest[4], rest[5]);
}
