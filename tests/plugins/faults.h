/* SPDX-License-Identifier: MIT */
/* Work with a known answer, for the clients that count themselves. */
#ifndef OPEV_TESTS_PLUGINS_FAULTS_H
#define OPEV_TESTS_PLUGINS_FAULTS_H

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { USER_FAULTS = 2000, KERNEL_FAULTS = 5000 };

__attribute__((no_sanitize("address", "undefined"))) static inline int take_faults(void)
{
	char *const page =
		mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int zero = open("/dev/zero", O_RDONLY);

	for (int i = 0; page != MAP_FAILED && i < USER_FAULTS + KERNEL_FAULTS; i++) {
		if (i < USER_FAULTS)
			*(volatile char *)page = 1;
		else if (read(zero, page, 1) != 1)
			return -1;
		madvise(page, 1, MADV_DONTNEED);
	}
	return close(zero);
}

#endif
