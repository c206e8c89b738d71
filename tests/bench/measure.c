/* SPDX-License-Identifier: MIT */
/*
 * measure COMMAND...
 *
 * Prints the command's wall time in seconds, its peak memory in bytes, and its CPU time in seconds.
 * Its standard output is thrown away.
 */
#include "tests/bench/clock.h"

#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds_of(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	posix_spawn_file_actions_t actions;
	struct rusage usage;
	pid_t child;
	int status;

	if (argc < 2)
		errx(2, "usage: measure COMMAND...");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);

	const double start = seconds_now();

	if (posix_spawnp(&child, argv[1], &actions, NULL, argv + 1, environ) != 0 ||
	    wait4(child, &status, 0, &usage) < 0 || status != 0)
		errx(1, "%s failed", argv[1]);
	printf("%.9f %.0f %.6f\n", seconds_now() - start, (double)usage.ru_maxrss * 1024,
	       seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
	return 0;
}
