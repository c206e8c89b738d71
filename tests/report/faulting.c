/* SPDX-License-Identifier: MIT */
/* Two functions, which take 75% and 10% of their 4000 page faults in the kernel. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

void mostly_kernel(int zeros);
void mostly_user(int zeros);

static void take_faults(int zeros, size_t in_user, size_t in_kernel)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE), size = (in_user + in_kernel) * page;
	char *const memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		exit(EXIT_FAILURE);
	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < in_user + in_kernel; i++) {
		if (i < in_user)
			((volatile char *)memory)[i * page] = 1;
		else if (read(zeros, memory + i * page, 1) != 1)
			exit(EXIT_FAILURE);
	}
	munmap(memory, size);
}

void mostly_kernel(int zeros)
{
	take_faults(zeros, 1000, 3000);
}

void mostly_user(int zeros)
{
	take_faults(zeros, 3600, 400);
}

int main(void)
{
	const int zeros = open("/dev/zero", O_RDONLY);

	mostly_kernel(zeros);
	mostly_user(zeros);
	return EXIT_SUCCESS;
}
