/* SPDX-License-Identifier: MIT */
/*
 * modes PERCENT MS
 *
 * Uses MS milliseconds of CPU time, PERCENT of it in the kernel.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Each burst is long beside the system call that times it. */
enum { BURST_US = 2000, SPINS = 200 * 1000, READ_BYTES = 4 << 20 };

static char buffer[READ_BYTES];

static double microseconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

static void work_in_user_mode(void)
{
	for (volatile unsigned spin = 0; spin < SPINS; spin++)
		continue;
}

/* Not read(), after which a sanitizer would check the buffer in user mode. */
static void work_in_kernel(int zero)
{
	if (syscall(SYS_read, zero, buffer, sizeof(buffer)) < 0)
		exit(1);
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: modes PERCENT MS\n", stderr);
		return 2;
	}

	const double share = strtod(argv[1], NULL) / 100, length = strtod(argv[2], NULL) * 1000;
	const int zero = open("/dev/zero", O_RDONLY);
	const double start = microseconds(CLOCK_THREAD_CPUTIME_ID);
	double now = start, in_kernel = 0;

	while (now - start < length) {
		const double burst_start = now;
		/* Unlike the CPU-time clock, this one is read without entering the kernel. */
		const double burst_end = microseconds(CLOCK_MONOTONIC) + BURST_US;
		const int kernel_is_behind = in_kernel < share * (now - start);

		do {
			if (kernel_is_behind)
				work_in_kernel(zero);
			else
				work_in_user_mode();
		} while (microseconds(CLOCK_MONOTONIC) < burst_end);
		now = microseconds(CLOCK_THREAD_CPUTIME_ID);
		if (kernel_is_behind)
			in_kernel += now - burst_start;
	}
	return 0;
}
