/* SPDX-License-Identifier: MIT */
/*
 * shares SECONDS [threads]: spends 60, 30 and 10% of that much CPU time in three functions.
 * With -DLIBRARY it has only those, and with -DPROGRAM only the rest.
 */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

void *sixty(void *seconds);
void *thirty(void *seconds);
void *ten(void *seconds);

#ifndef PROGRAM
static double cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A macro, so that the loop is in each function, and on the line that uses it. */
#define SPIN(seconds)                                                                              \
	for (const double end = cpu_time() + (seconds); cpu_time() < end;)                         \
		for (volatile int i = 0; i < 200000; i++)

void *sixty(void *seconds)
{
	SPIN(0.6 * *(double *)seconds) continue;
	return NULL;
}

void *thirty(void *seconds)
{
	SPIN(0.3 * *(double *)seconds) continue;
	return NULL;
}

void *ten(void *seconds)
{
	SPIN(0.1 * *(double *)seconds) continue;
	return NULL;
}
#endif

#ifndef LIBRARY
int main(int argc, char **argv)
{
	void *(*const functions[])(void *) = { sixty, thirty, ten };
	double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
	pthread_t threads[3];

	for (int i = 0; i < 3; i++) {
		if (argc <= 2)
			functions[i](&seconds);
		else if (pthread_create(&threads[i], NULL, functions[i], &seconds) != 0)
			return EXIT_FAILURE;
	}
	for (int i = 0; argc > 2 && i < 3; i++)
		pthread_join(threads[i], NULL);
	return EXIT_SUCCESS;
}
#endif
