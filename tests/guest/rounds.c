/* SPDX-License-Identifier: MIT */
/*
 * rounds N
 *
 * On x86, runs 2 * N instructions between begin() and end(), and twice as many outside, 20 times in
 * each of two processes. With no N, prints the line of that state, on breakpoints.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static __attribute__((noinline)) void begin(void)
{
	__asm__ volatile("");
}

static __attribute__((noinline)) void end(void)
{
	__asm__ volatile("nop");
}

static void spin(unsigned long turns)
{
#ifdef __x86_64__
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#else
	while (--turns)
		__asm__ volatile("");
#endif
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		printf("name:INSIDE begin:mem:%#jx:x end:mem:%#jx:x\n", (uintmax_t)(uintptr_t)begin,
		       (uintmax_t)(uintptr_t)end);
		return 0;
	}

	const unsigned long turns = strtoul(argv[1], NULL, 10);
	const pid_t child = fork();

	for (int round = 0; round < 20; round++) {
		begin();
		spin(turns);
		end();
		spin(2 * turns);
	}
	return child < 0 || (child && wait(NULL) < 0);
}
