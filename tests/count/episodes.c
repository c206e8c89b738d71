/* SPDX-License-Identifier: MIT */
/* Episodes whose number, faults and lengths are known. Usage: episodes WORK COUNT */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Not static, and called through pointers, so that each keeps its name and its calls. */
void touch_page(char *page);
void hop(char *page);
void do_nothing(void);
void nap(long microseconds);
void recurse(int depth);
void jump_out(void);

static void (*volatile touch)(char *) = touch_page;
static void (*volatile descend)(int) = recurse;
static void (*volatile doze)(long) = nap;
static const char *work;
static long count;
static void *jump[5];

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The sanitizers' own memory would add faults. */
__attribute__((no_sanitize("address"), noinline)) void touch_page(char *page)
{
	*(volatile char *)page = 1;
}

/* Goes on to the next CPU, of the first two, before its fault. */
__attribute__((no_sanitize("address"), noinline)) void hop(char *page)
{
	static cpu_set_t next;
	static unsigned hops;

	CPU_ZERO(&next);
	CPU_SET(hops++ % 2, &next);
	sched_setaffinity(0, sizeof(next), &next);
	*(volatile char *)page = 1;
}

__attribute__((noinline)) void do_nothing(void)
{
	__asm__ volatile("");
}

void nap(long microseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = 1000 * microseconds }, NULL);
	__asm__ volatile("");
}

void recurse(int depth)
{
	if (depth)
		descend(depth - 1);
	else
		doze(10000);
	__asm__ volatile("");
}

/* The compiler's own jump, so that the program does not look like one that takes no return probe.
 */
__attribute__((noinline)) void jump_out(void)
{
	__builtin_longjmp(jump, 1);
}

/* Each round has a fault in the call, and two outside it. */
static __attribute__((no_sanitize("address"))) void *make_calls(void *unused)
{
	const size_t size = (size_t)getpagesize();
	char *const pages =
		mmap(NULL, 3 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	void (*volatile const call)(char *) = strcmp(work, "hops") == 0 ? hop : touch;

	for (long i = 0; pages != MAP_FAILED && i < count; i++) {
		madvise(pages, 3 * size, MADV_DONTNEED);
		*(volatile char *)pages = 1;
		if (strcmp(work, "reads") != 0)
			call(pages + size);
		else if (pread(zero, pages + size, 1, 0) != 1)
			abort();
		*(volatile char *)(pages + 2 * size) = 1;
	}
	close(zero);
	return unused;
}

/* This thread, two more, three children, and three that execute the program anew. */
static void in_nine_tasks(char **argv)
{
	pthread_t threads[2];

	for (int i = 0; i < 6; i++) {
		if (fork())
			continue;
		if (i % 2)
			execl("/proc/self/exe", argv[0], argv[1], argv[2], "alone", NULL);
		make_calls(NULL);
		_exit(0);
	}
	for (int i = 0; i < 2; i++)
		pthread_create(&threads[i], NULL, make_calls, NULL);
	make_calls(NULL);
	for (int i = 0; i < 2; i++)
		pthread_join(threads[i], NULL);
	while (wait(NULL) > 0)
		continue;
}

/* As another profiler might, it starts and stops a counter on the main thread. */
static void *meddle(void *unused)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof(attr),
					.config = PERF_COUNT_SW_DUMMY,
					.pinned = 1,
					.exclude_kernel = 1 };
	const int fd = (int)syscall(SYS_perf_event_open, &attr, getpid(), -1, -1, 0);

	while (ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) == 0)
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	abort();
	return unused;
}

/* The kernel restores the order of the counters whenever the thread has slept. */
static void call_while_meddled_with(void)
{
	pthread_t thread;
	char byte;

	pthread_create(&thread, NULL, meddle, NULL);
	for (long i = 0; i < count; i++) {
		if (i % 20 == 0)
			doze(1);
		touch(&byte);
	}
	_exit(EXIT_SUCCESS);
}

/* Ten sleeps of 1 ms for each of 30 ms. Says how long they took, and how many reached 20 ms. */
static void take_naps(void)
{
	uint64_t total = 0, surely_long = 0, maybe_long = 0;

	for (long i = 0; i < 11 * count; i++) {
		const uint64_t start = now_ns();

		doze(i % 11 ? 1000 : 30000);

		const uint64_t length = now_ns() - start;

		total += length;
		surely_long += i % 11 == 0;
		maybe_long += length >= 20000000;
	}
	printf("{\"event\":\"own\",\"value\":%ju,\"least\":%ju,\"most\":%ju}\n", (uintmax_t)total,
	       (uintmax_t)surely_long, (uintmax_t)maybe_long);
}

static __attribute__((noinline)) void try_jump(void)
{
	void (*volatile const call)(void) = jump_out;

	if (!__builtin_setjmp(jump))
		call();
}

static void *execute(void *argv)
{
	execvp(*(char **)argv, argv);
	abort();
}

int main(int argc, char **argv)
{
	void (*volatile const nothing)(void) = do_nothing;

	if (argc < 3)
		return EXIT_FAILURE;
	work = argv[1];
	count = strtol(argv[2], NULL, 10);
	if (strcmp(work, "naps") == 0) {
		take_naps();
	} else if (strcmp(work, "deep") == 0) {
		for (long i = 0; i < count; i++)
			descend(100);
	} else if (strcmp(work, "jumps") == 0) {
		for (long i = 0; i < count; i++)
			try_jump();
	} else if (strcmp(work, "nothing") == 0) {
		for (long i = 0; i < count; i++)
			nothing();
		if (argc > 3)
			printf("%.9g\n", (double)clock() / CLOCKS_PER_SEC / (double)count);
	} else if (strcmp(work, "meddled") == 0) {
		call_while_meddled_with();
	} else if (strcmp(work, "heir") == 0) {
		pthread_t thread;

		/* In place of a count comes a command, which a second thread executes. */
		pthread_create(&thread, NULL, execute, argv + 2);
		pthread_join(thread, NULL);
	} else if (strcmp(work, "flood") == 0) {
		/* The reader is stopped meanwhile, so its rings fill however large they are. */
		const pid_t reader = getppid();

		kill(reader, SIGSTOP);
		for (long i = 0; i < count; i++)
			getppid();
		kill(reader, SIGCONT);
		/* The check for leaks at an exit would call getppid() too. */
		_exit(EXIT_SUCCESS);
	} else if (argc > 3) {
		make_calls(NULL);
	} else {
		in_nine_tasks(argv);
	}
	return EXIT_SUCCESS;
}
