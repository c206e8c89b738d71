/* SPDX-License-Identifier: MIT */
/*
 * opener TYPE:CONFIG[:WAY]...
 *
 * A profiler with fixed events, which knows nothing of opev. For each, it prints the count over the
 * work in faults.h, or why it could not open it. WAY is one of:
 *   user     ask for user mode only
 *   cpu      follow the task on one CPU only
 *   old      pass the first kernel's attr, read-only and with a size of 0
 *   threads  count on four threads at once
 *   child    count in a forked child that has cleared its environment
 *   bad      ask for something that no kernel has
 */
#include "faults.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { THREADS = 4 };

static int cpu = -1;

static void *count(void *attr)
{
	const int counter = (int)syscall(SYS_perf_event_open, attr, 0, cpu, -1, 0UL);
	unsigned long long value;

	if (counter < 0 || take_faults() < 0 || read(counter, &value, sizeof(value)) < 0)
		dprintf(STDOUT_FILENO, "%s\n", strerror(errno));
	else
		dprintf(STDOUT_FILENO, "%llu\n", value);
	return NULL;
}

/* Nothing can be read past its end. */
static void *old_attr(struct perf_event_attr *attr)
{
	const size_t page = (size_t)getpagesize();
	char *const memory =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *const copy = memory + page - PERF_ATTR_SIZE_VER0;

	attr->size = 0;
	memcpy(copy, attr, PERF_ATTR_SIZE_VER0);
	mprotect(memory, page, PROT_READ);
	mprotect(memory + page, page, PROT_NONE);
	return copy;
}

static void stay_on_this_cpu(void)
{
	cpu_set_t only;

	cpu = sched_getcpu();
	CPU_ZERO(&only);
	CPU_SET((size_t)cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
}

static void count_in_way(struct perf_event_attr *attr, const char *way)
{
	pthread_t threads[THREADS];

	cpu = -1;
	attr->exclude_kernel = strcmp(way, ":user") == 0;
	attr->read_format = strcmp(way, ":bad") == 0 ? 1ULL << 63 : 0;
	if (strcmp(way, ":cpu") == 0)
		stay_on_this_cpu();
	if (strcmp(way, ":threads") == 0) {
		for (int i = 0; i < THREADS; i++)
			pthread_create(&threads[i], NULL, count, attr);
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
	} else if (strcmp(way, ":child") != 0) {
		count(strcmp(way, ":old") == 0 ? old_attr(attr) : attr);
	} else if (fork() == 0) {
		clearenv();
		count(attr);
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		struct perf_event_attr attr = { .size = sizeof(attr) };
		char *rest;

		attr.type = (__u32)strtoul(argv[i], &rest, 0);
		attr.config = strtoull(rest + 1, &rest, 0);
		count_in_way(&attr, rest);
	}
	return 0;
}
