/* SPDX-License-Identifier: MIT */
/*
 * may-count user|kernel|cpu
 *
 * Succeeds if the kernel lets this process count its own user mode, its kernel mode, or a CPU.
 */
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc != 2)
		return 2;

	const int whole_cpu = strcmp(argv[1], "cpu") == 0;
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_PAGE_FAULTS,
					.exclude_kernel = strcmp(argv[1], "user") == 0 };

	return syscall(SYS_perf_event_open, &attr, whole_cpu ? -1 : 0, whole_cpu ? 0 : -1, -1, 0) <
	       0;
}
