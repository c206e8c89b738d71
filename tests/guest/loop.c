/* SPDX-License-Identifier: MIT */
/*
 * loop N
 *
 * Runs exactly 2 * N instructions on Arm more than `loop 0` does, if N has as many digits.
 */
#include <stdlib.h>

int main(int argc, char **argv)
{
	unsigned long turns = argc > 1 ? strtoul(argv[1], NULL, 10) + 1 : 1;

#ifdef __aarch64__
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#else
	while (--turns)
		__asm__ volatile("");
#endif
	return 0;
}
