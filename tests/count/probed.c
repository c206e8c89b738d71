/* SPDX-License-Identifier: MIT */
/*
 * Known work for filters, probes and breakpoints: 777 calls of getppid, and 1,234 of a function
 * that writes one variable. Each argument has the work done again: "thread", "child" or "region".
 */
#include <opev-region.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not zero, or the kernel would write to it too, as it clears the end of the page. */
volatile int watched = 1;

void write_watched(int value);

__attribute__((noinline)) void write_watched(int value)
{
	watched = value;
}

static void *work(void *unused)
{
	for (int i = 0; i < 777; i++)
		syscall(SYS_getppid);
	for (int i = 0; i < 1234; i++)
		write_watched(i);
	return unused;
}

static bool work_in(const char *place)
{
	pthread_t thread;

	if (strcmp(place, "thread") == 0)
		return pthread_create(&thread, NULL, work, NULL) == 0 &&
		       pthread_join(thread, NULL) == 0;
	if (strcmp(place, "region") == 0) {
		opev_region_begin(place);
		work(NULL);
		opev_region_end(place);
		return true;
	}

	const pid_t child = fork();

	if (child == 0) {
		work(NULL);
		_exit(EXIT_SUCCESS);
	}
	return child > 0 && wait(NULL) == child;
}

/* The leak checker would start a task of its own at the exit, and call getppid(). */
__attribute__((visibility("default"))) const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

int main(int argc, char **argv)
{
	work(NULL);
	for (int i = 1; i < argc; i++)
		if (!work_in(argv[i]))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
