/* SPDX-License-Identifier: MIT */
/*
 * marks ROUNDS [bare|apart|threads]
 *
 * Prints the seconds that a begin and an end take together; with "bare", two reads of the group
 * that `-e task-clock,page-faults` makes. With WITH_PAPI defined, the marks are PAPI's.
 * With "apart", a system call comes after each mark, and its time is taken off. With "threads",
 * prints the seconds for ROUNDS threads, one after another, that each mark a name of their own.
 */
#include "clock.h"

#include <linux/perf_event.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef WITH_PAPI
#include <papi.h>
#define BEGIN(name) (PAPI_hl_region_begin(name) == PAPI_OK)
#define END(name) (PAPI_hl_region_end(name) == PAPI_OK)
#else
#include <opev-region.h>
#define BEGIN(name) (opev_region_begin(name), 1)
#define END(name) (opev_region_end(name), 1)
#endif
#define MARK_PAIR(name) (BEGIN(name) && END(name))

static int open_counter(uint64_t config, int leader)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = config,
					.disabled = leader < 0,
					.read_format = PERF_FORMAT_GROUP |
						       PERF_FORMAT_TOTAL_TIME_ENABLED |
						       PERF_FORMAT_TOTAL_TIME_RUNNING };

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
}

static double time_reads(long rounds)
{
	const int leader = open_counter(PERF_COUNT_SW_TASK_CLOCK, -1);
	uint64_t words[5];

	if (leader < 0 || open_counter(PERF_COUNT_SW_PAGE_FAULTS, leader) < 0 ||
	    ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) < 0)
		return -1;

	const double start = seconds_now();

	for (long i = 0; i < 2 * rounds; i++)
		if (read(leader, words, sizeof(words)) != sizeof(words))
			return -1;
	return seconds_now() - start;
}

static double time_marks(long rounds)
{
	/* The first opens the counters. */
	if (!MARK_PAIR("solve"))
		return -1;

	const double start = seconds_now();

	for (long i = 0; i < rounds; i++) {
		if (!MARK_PAIR("solve"))
			return -1;
		/* Stands for the work, after which the marks must look again. */
		__asm__ volatile("" : : : "memory");
	}
	return seconds_now() - start;
}

static double time_marks_apart(long rounds)
{
	const double start = seconds_now();

	for (long i = 0; i < 2 * rounds; i++)
		syscall(SYS_getppid);

	const double middle = seconds_now();

	for (long i = 0; i < rounds; i++)
		if (!BEGIN("solve") || syscall(SYS_getppid) < 0 || !END("solve") ||
		    syscall(SYS_getppid) < 0)
			return -1;
	return seconds_now() - middle - (middle - start);
}

static void *mark_once(void *name)
{
	return MARK_PAIR(name) ? name : NULL;
}

static double time_threads(long rounds)
{
	const double start = seconds_now();
	pthread_t thread;
	char name[32];

	for (long i = 0; i < rounds; i++) {
		snprintf(name, sizeof(name), "job %ld", i);
		if (pthread_create(&thread, NULL, mark_once, name) || pthread_join(thread, NULL))
			return -1;
	}
	return (seconds_now() - start) * (double)rounds;
}

int main(int argc, char **argv)
{
	const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	const char *const way = argc > 2 ? argv[2] : "";
	const double seconds = strcmp(way, "bare") == 0	     ? time_reads(rounds)
			       : strcmp(way, "apart") == 0   ? time_marks_apart(rounds)
			       : strcmp(way, "threads") == 0 ? time_threads(rounds)
							     : time_marks(rounds);

	if (rounds <= 0 || seconds < 0) {
		fputs("marks: the events cannot be counted, or ROUNDS is missing\n", stderr);
		return 1;
	}
	printf("%.12f\n", seconds / (double)rounds);
	return 0;
}
