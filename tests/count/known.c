/* SPDX-License-Identifier: MIT */
/*
 * known STEP...
 *
 * Does a known amount of work. A unit is four page faults in user mode, two calls of getppid, and
 * one call of write_watched(), which writes one variable. The steps are in the table below.
 */
#include <fcntl.h>
#include <opev-region.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not zero, or the kernel would write to it too. */
volatile int watched = 1;

static char *program;

void write_watched(int value);

__attribute__((noinline)) void write_watched(int value)
{
	watched = value;
}

static void require(bool condition, const char *what)
{
	if (!condition) {
		perror(what);
		_exit(EXIT_FAILURE);
	}
}

/* One page, given back each time. Sanitizers would fault their own shadow pages in. */
__attribute__((no_sanitize("address", "undefined"))) static void do_units(long units)
{
	const size_t page = (size_t)getpagesize();
	char *const memory =
		mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	for (long i = 0; i < 4 * units; i++) {
		*(volatile char *)memory = 1;
		madvise(memory, page, MADV_DONTNEED);
	}
	for (long i = 0; i < 2 * units; i++)
		syscall(SYS_getppid);
	for (long i = 0; i < units; i++)
		write_watched((int)i);
	munmap(memory, page);
}

static void work_unended(char **words)
{
	opev_region_begin("work");
	do_units(strtol(words[1], NULL, 10));
}

static void work(char **words)
{
	work_unended(words);
	opev_region_end("work");
}

static void *work_in_thread(void *words)
{
	work(words);
	return NULL;
}

static void threads(char **words)
{
	pthread_t started[3];

	for (size_t i = 0; i < 3; i++)
		require(pthread_create(&started[i], NULL, work_in_thread, words) == 0, "thread");
	for (size_t i = 0; i < 3; i++)
		pthread_join(started[i], NULL);
}

static void child(char **words)
{
	const pid_t pid = fork();

	if (pid == 0) {
		work(words);
		_exit(EXIT_SUCCESS);
	}
	require(pid > 0 && waitpid(pid, NULL, 0) == pid, "fork");
}

static void exec(char **words)
{
	words[0] = program;
	execv(program, words);
	require(false, "exec");
}

static void crash(char **words)
{
	(void)words;
	raise(SIGKILL);
}

/* opev passes the signal on, which ends the wait. */
static void stop_parent(char **words)
{
	(void)words;
	kill(getppid(), SIGTERM);
	pause();
}

static void enter(char **words)
{
	const int folder = open(words[1], O_PATH | O_CLOEXEC);
	const int fd = openat(folder, "cgroup.procs", O_WRONLY | O_CLOEXEC);

	require(write(fd, "0", 1) == 1, "cgroup.procs");
	close(fd);
	close(folder);
}

static void remake(char **words)
{
	require(rmdir(words[1]) == 0 && mkdir(words[1], ACCESSPERMS) == 0, words[1]);
}

/* Waits for the FIFO's reader, who then sees the end of the file when the work has ended. */
static void gate(char **words)
{
	require(open(words[1], O_WRONLY) >= 0, words[1]);
}

static void describe(char **words)
{
	struct rusage usage;

	(void)words;
	getrusage(RUSAGE_SELF, &usage);
	printf("0x%jx %ld\n", (uintmax_t)(uintptr_t)&watched, usage.ru_minflt + usage.ru_majflt);
}

static const struct step {
	const char *name;
	void (*run)(char **words);
	int operands;
} steps[] = {
	{ "work", work, 1 },		/* so many units, in the region "work" */
	{ "unended", work_unended, 1 }, /* the same, and the region stays open */
	{ "threads", threads, 1 },	/* as "work", in each of three threads */
	{ "child", child, 1 },		/* as "work", in a child */
	{ "exec", exec, 0 },		/* the steps that are left, in a new image */
	{ "crash", crash, 0 },		/* dies of a signal */
	{ "stop", stop_parent, 0 },	/* asks opev to stop */
	{ "enter", enter, 1 },		/* a cgroup */
	{ "remake", remake, 1 },	/* removes a cgroup, and makes it again */
	{ "gate", gate, 1 },		/* a FIFO */
	{ "describe", describe, 0 },	/* prints the variable's address, and the faults so far */
};

/* The leak checker would start a task of its own at the exit, and call getppid(). */
__attribute__((visibility("default"))) const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "detect_leaks=0";
}

int main(int argc, char **argv)
{
	program = argv[0];
	for (char **words = argv + 1; words < argv + argc;) {
		const struct step *step = steps;

		while (strcmp(step->name, *words) != 0)
			require(++step < steps + sizeof(steps) / sizeof(*steps), *words);
		step->run(words);
		words += 1 + step->operands;
	}
	return EXIT_SUCCESS;
}
