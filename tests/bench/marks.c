/* SPDX-License-Identifier: MIT */
/*
 * marks ROUNDS [bare]
 *
 * Prints the seconds that a begin and an end take together; with "bare", two reads of the group
 * that `-e task-clock,page-faults` makes. With WITH_PAPI defined, the marks are PAPI's.
 */
#include "clock.h"

#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef WITH_PAPI
#include <papi.h>
#define MARK_PAIR(name)                                                                            \
	(PAPI_hl_region_begin(name) == PAPI_OK && PAPI_hl_region_end(name) == PAPI_OK)
#else
#include <opev-region.h>
#define MARK_PAIR(name) (opev_region_begin(name), opev_region_end(name), 1)
#endif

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

int main(int argc, char **argv)
{
	const long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	const double seconds = argc > 2 ? time_reads(rounds) : time_marks(rounds);

	if (rounds <= 0 || seconds < 0) {
		fputs("marks: the events cannot be counted, or ROUNDS is missing\n", stderr);
		return 1;
	}
	printf("%.12f\n", seconds / (double)rounds);
	return 0;
}
