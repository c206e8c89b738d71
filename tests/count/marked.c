/* SPDX-License-Identifier: MIT */
/*
 * marked STEP...
 *
 * Marks regions around a known amount of work. The steps:
 *
 *	+NAME  -NAME		begin and end
 *	user N  kernel N	page faults in that mode
 *	getppid N		system calls
 *	sleep MS
 *	names N			that many regions, each with a name of its own and no work
 *	times N { STEP... }	one after another
 *	threads N { STEP... }	side by side; with "detached", they are not waited for
 *	fork { STEP... }	in a child, which is waited for
 *	reopen FILE		closes all descriptors, and opens the file as each of them
 *	unread			fails if any of those has been read or closed
 *	lock-memory  own-name	mlockall(); a region with a name that no other thread has
 *	become UID		that user
 *	rename NAME		of the thread
 *	await FILE  touch FILE  close-all  abort  kill  null
 */
#include <errno.h>
#include <fcntl.h>
#include <opev-region.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_THREADS = 64, MOST_FDS = 600 };

static int zero;

static void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "marked: %s failed\n", what);
		_exit(1);
	}
}

/* One page, given back each time. Sanitizers would fault their own shadow pages in. */
__attribute__((no_sanitize("address", "undefined"))) static void fault(long count, bool in_kernel)
{
	const size_t page = (size_t)getpagesize();
	char *const memory =
		mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	for (long i = 0; i < count; i++) {
		if (in_kernel)
			require(syscall(SYS_read, zero, memory, 1) == 1, "read");
		else
			*(volatile char *)memory = 1;
		madvise(memory, page, MADV_DONTNEED);
	}
	munmap(memory, page);
}

static void mark(void (*call)(const char *), const char *name)
{
	errno = EDOM;
	call(name);
	require(errno == EDOM, "keeping errno");
}

static void mark_names(long count)
{
	char name[32];

	for (long i = 0; i < count; i++) {
		snprintf(name, sizeof(name), "name %ld", i);
		opev_region_begin(name);
		opev_region_end(name);
	}
}

static void mark_own_name(void)
{
	static _Atomic long used;
	char name[32];

	snprintf(name, sizeof(name), "own %ld", used++);
	opev_region_begin(name);
	opev_region_end(name);
}

static void reopen(const char *path)
{
	for (int fd = STDERR_FILENO + 1; fd < MOST_FDS; fd++)
		close(fd);
	for (int fd = STDERR_FILENO + 1; fd < MOST_FDS; fd++)
		require(open(path, O_RDONLY) == fd, "opening a file at each number");
}

static void *run(void *steps);

static void run_threads(char **steps, long count, bool detached)
{
	pthread_t threads[MOST_THREADS];

	require(count <= MOST_THREADS, "the number of threads");
	for (long i = 0; i < count; i++)
		require(pthread_create(&threads[i], NULL, run, steps) == 0, "pthread_create");
	for (long i = 0; i < count; i++)
		detached ? pthread_detach(threads[i]) : pthread_join(threads[i], NULL);
}

static void run_child(char **steps)
{
	const pid_t child = fork();

	if (child == 0) {
		run(steps);
		_exit(0);
	}
	require(child > 0 && waitpid(child, NULL, 0) == child, "fork");
}

/* From a "{" to its "}". */
static char **end_of_block(char **step)
{
	for (int depth = 0; *step && (depth += (**step == '{') - (**step == '}')); step++)
		continue;
	return step;
}

static bool is(char **step, const char *word)
{
	return strcmp(*step, word) == 0;
}

/* Each of these two returns the step's last word. */
static char **run_with_number(char **step)
{
	const long count = strtol(step[1], NULL, 10);

	if (is(step, "user") || is(step, "kernel")) {
		fault(count, is(step, "kernel"));
	} else if (is(step, "getppid")) {
		for (long i = 0; i < count; i++)
			syscall(SYS_getppid);
	} else if (is(step, "sleep")) {
		usleep((useconds_t)count * 1000);
	} else if (is(step, "become")) {
		require(setuid((uid_t)count) == 0, "setuid");
	} else if (is(step, "names")) {
		mark_names(count);
	} else if (is(step, "times")) {
		for (long i = 0; i < count; i++)
			run(step + 3);
		return end_of_block(step + 2);
	} else {
		require(is(step, "threads") || is(step, "detached"), *step);
		run_threads(step + 3, count, is(step, "detached"));
		return end_of_block(step + 2);
	}
	return step + 1;
}

static char **run_step(char **step)
{
	if (**step == '+' || **step == '-') {
		mark(**step == '+' ? opev_region_begin : opev_region_end, *step + 1);
	} else if (is(step, "null")) {
		mark(opev_region_begin, NULL);
	} else if (is(step, "abort") || is(step, "kill")) {
		raise(is(step, "abort") ? SIGABRT : SIGKILL);
	} else if (is(step, "close-all")) {
		for (int fd = STDERR_FILENO + 1; fd < MOST_FDS; fd++)
			close(fd);
	} else if (is(step, "reopen")) {
		reopen(*++step);
	} else if (is(step, "unread")) {
		for (int fd = STDERR_FILENO + 1; fd < MOST_FDS; fd++)
			require(lseek(fd, 0, SEEK_CUR) == 0, "leaving the program's files alone");
	} else if (is(step, "lock-memory")) {
		require(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "mlockall");
	} else if (is(step, "own-name")) {
		mark_own_name();
	} else if (is(step, "rename")) {
		prctl(PR_SET_NAME, *++step);
	} else if (is(step, "touch")) {
		close(creat(*++step, S_IRWXU));
	} else if (is(step, "await")) {
		for (step++; access(*step, F_OK) < 0;)
			usleep(10 * 1000);
	} else if (is(step, "fork")) {
		run_child(step + 2);
		return end_of_block(step + 1);
	} else {
		return run_with_number(step);
	}
	return step;
}

static void *run(void *steps)
{
	for (char **step = steps; *step && **step != '}'; step++)
		step = run_step(step);
	return NULL;
}

int main(int argc, char **argv)
{
	zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	require(argc > 1 && zero >= 0, "starting");
	run(argv + 1);
	return 0;
}
