/* SPDX-License-Identifier: MIT */
/*
 * loop N
 *
 * On x86, Arm and POWER, runs exactly 2 * N instructions more than `loop 0` does, if N has as many
 * digits.
 */
#include <stdlib.h>

int main(int argc, char **argv)
{
	unsigned long turns = argc > 1 ? strtoul(argv[1], NULL, 10) + 1 : 1;

#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#elif defined(__powerpc64__)
	__asm__ volatile("1: addic. %0, %0, -1; bne 1b" : "+r"(turns) : : "cr0", "xer");
#else
	while (--turns)
		__asm__ volatile("");
#endif
	return 0;
}
