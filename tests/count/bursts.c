/* SPDX-License-Identifier: MIT */
/*
 * bursts THREADS MICROSECONDS
 *
 * Starts the threads and prints "ready". On USR1, one after another spins in user mode for that
 * long, and "spun" is printed. The threads stay.
 */
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { GIVE_UP_SECONDS = 120 };

static sem_t turn, finished;
static double length;

/* Read without entering the kernel. */
static double microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void *spin_once(void *unused)
{
	sem_post(&finished);
	sem_wait(&turn);
	for (const double end = microseconds() + length; microseconds() < end;)
		continue;
	sem_post(&finished);
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: bursts THREADS MICROSECONDS\n", stderr);
		return 2;
	}

	const unsigned long count = strtoul(argv[1], NULL, 10);
	pthread_t thread;
	sigset_t go;
	int received;

	alarm(GIVE_UP_SECONDS);
	setlinebuf(stdout);
	length = strtod(argv[2], NULL);
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &go, NULL);
	sem_init(&turn, 0, 0);
	sem_init(&finished, 0, 0);
	for (unsigned long i = 0; i < count; i++) {
		if (pthread_create(&thread, NULL, spin_once, NULL) != 0)
			return 1;
		sem_wait(&finished);
	}
	puts("ready");
	sigwait(&go, &received);
	for (unsigned long i = 0; i < count; i++) {
		sem_post(&turn);
		sem_wait(&finished);
	}
	puts("spun");
	pause();
	return 0;
}
