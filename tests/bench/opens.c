/* SPDX-License-Identifier: MIT */
/*
 * opens CONFIG
 *
 * Prints the seconds that syscall() takes to open that software event, and to do next to nothing.
 */
#include "tests/bench/clock.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OPENS = 5000, CALLS = 500000 };

static int open_event(const char *config)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					      .size = sizeof(attr),
					      .config = strtoul(config, NULL, 0),
					      .disabled = 1,
					      .exclude_kernel = 1,
					      .exclude_hv = 1 };

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0UL);
}

int main(int argc, char **argv)
{
	double opening = 0;

	/* While this one is open, the kernel does not patch its code for the others. */
	if (argc != 2 || open_event(argv[1]) < 0)
		return 1;
	for (int i = 0; i < OPENS; i++) {
		const double start = seconds_now();
		const int counter = open_event(argv[1]);

		opening += seconds_now() - start;
		if (close(counter) < 0)
			return 1;
	}

	const double start = seconds_now();

	for (int i = 0; i < CALLS; i++)
		syscall(SYS_getppid);
	printf("%g %g\n", opening / OPENS, (seconds_now() - start) / CALLS);
	return 0;
}
