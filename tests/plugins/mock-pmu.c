/* SPDX-License-Identifier: MIT */
/*
 * A preload that stands in for a core PMU. It appends each hardware event that the program opens
 * to the file $MOCK_PMU_LOG, and opens page faults in its place. $MOCK_PMU_TYPE is the type of a
 * second kind of core. With $MOCK_PMU_ELSEWHERE, the first refuses as if the CPU were not its own.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum { ARGUMENTS = 6 };

__attribute__((visibility("default"))) long syscall(long number, ...);

static void log_attr(const struct perf_event_attr *attr)
{
	const char *const path = getenv("MOCK_PMU_LOG");
	FILE *const log = path ? fopen(path, "ae") : NULL;

	if (!log)
		return;
	fprintf(log, "%u 0x%llx exclude_user=%d exclude_kernel=%d\n", attr->type,
		(unsigned long long)attr->config, attr->exclude_user, attr->exclude_kernel);
	fclose(log);
}

static int is_on_core(const struct perf_event_attr *attr)
{
	const char *const second = getenv("MOCK_PMU_TYPE");

	return attr->type == PERF_TYPE_RAW || attr->type == PERF_TYPE_HARDWARE ||
	       (second && attr->type == strtoul(second, NULL, 10));
}

/* It reads six arguments, however many were passed, as the C library's own does. */
__attribute__((no_sanitize("address"))) long syscall(long number, ...)
{
	long (*const real)(long, ...) = dlsym(RTLD_NEXT, "syscall");
	void *args[ARGUMENTS];
	struct perf_event_attr attr;
	va_list list;

	va_start(list, number);
	for (int i = 0; i < ARGUMENTS; i++)
		args[i] = va_arg(list, void *);
	va_end(list);
	if (number == SYS_perf_event_open) {
		attr = *(const struct perf_event_attr *)args[0];
		if (attr.type == PERF_TYPE_RAW && getenv("MOCK_PMU_ELSEWHERE")) {
			errno = ENOENT;
			return -1;
		}
		if (is_on_core(&attr)) {
			log_attr(&attr);
			attr.type = PERF_TYPE_SOFTWARE;
			attr.config = PERF_COUNT_SW_PAGE_FAULTS;
			attr.size = sizeof(attr);
			args[0] = &attr;
		}
	}
	return real(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}
