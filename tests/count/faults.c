/* SPDX-License-Identifier: MIT */
/*
 * faults USER KERNEL
 *
 * Takes that many page faults in user mode and in kernel mode, on top of those of starting.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Sanitizers would fault their own shadow pages in. */
__attribute__((no_sanitize("address", "undefined"))) int main(int argc, char **argv)
{
	if (argc != 3) {
		fputs("usage: faults USER KERNEL\n", stderr);
		return 2;
	}

	const size_t user = strtoul(argv[1], NULL, 10), kernel = strtoul(argv[2], NULL, 10);
	const size_t page = (size_t)getpagesize();
	char *const memory =
		mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int zero = open("/dev/zero", O_RDONLY);

	if (memory == MAP_FAILED || zero < 0) {
		perror("faults");
		return 1;
	}
	/* One page, given back each time, cannot be merged into a huge one or faulted around. */
	for (size_t i = 0; i < user + kernel; i++) {
		if (i < user)
			*(volatile char *)memory = 1;
		else if (read(zero, memory, 1) != 1)
			return 1;
		madvise(memory, page, MADV_DONTNEED);
	}
	return 0;
}
