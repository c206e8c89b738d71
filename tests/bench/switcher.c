/* SPDX-License-Identifier: MIT */
/* Two threads on one CPU pass a byte back and forth. Prints the seconds that it took. */
#include "tests/bench/clock.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

enum { ROUNDS = 30000 };

static int there[2], back[2];

static void relay(int from, int to)
{
	char byte;

	for (int i = 0; i < ROUNDS; i++)
		if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
			err(1, "pipe");
}

static void *answer(void *unused)
{
	relay(there[0], back[1]);
	return unused;
}

int main(void)
{
	pthread_t partner;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET((size_t)sched_getcpu(), &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) < 0 || pipe(there) < 0 || pipe(back) < 0 ||
	    write(back[1], "", 1) != 1 || pthread_create(&partner, NULL, answer, NULL) != 0)
		errx(1, "cannot start");

	const double start = seconds_now();

	relay(back[0], there[1]);
	pthread_join(partner, NULL);
	printf("%.9f\n", seconds_now() - start);
	return 0;
}
