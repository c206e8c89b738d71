/* SPDX-License-Identifier: MIT */
/*
 * threads THREADS FAULTS
 *
 * Starts the threads and prints "ready". On USR1, each takes that many page faults and ends.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STACK_BYTES = 256 * 1024, GIVE_UP_SECONDS = 120 };

static pthread_barrier_t gate;
static size_t faults;

__attribute__((no_sanitize("address", "undefined"))) static void *take_faults(void *unused)
{
	const size_t page = (size_t)getpagesize();
	char *const memory =
		mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	pthread_barrier_wait(&gate);
	pthread_barrier_wait(&gate);
	for (size_t i = 0; i < faults; i++) {
		*(volatile char *)memory = 1;
		madvise(memory, page, MADV_DONTNEED);
	}
	return unused;
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: threads THREADS FAULTS\n", stderr);
		return 2;
	}

	const unsigned count = (unsigned)strtoul(argv[1], NULL, 10);
	pthread_t *const threads = calloc(count, sizeof(*threads));
	pthread_attr_t attributes;
	sigset_t go;
	int received;

	alarm(GIVE_UP_SECONDS);
	faults = strtoul(argv[2], NULL, 10);
	sigemptyset(&go);
	sigaddset(&go, SIGUSR1);
	pthread_sigmask(SIG_BLOCK, &go, NULL);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	pthread_barrier_init(&gate, NULL, count + 1);
	for (unsigned i = 0; i < count; i++)
		if (!threads || pthread_create(&threads[i], &attributes, take_faults, NULL) != 0)
			exit(1);
	pthread_barrier_wait(&gate);
	puts("ready");
	fflush(stdout);
	sigwait(&go, &received);
	pthread_barrier_wait(&gate);
	for (unsigned i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	/* Nothing that runs at exit should add to the count. */
	_exit(0);
}
