/* SPDX-License-Identifier: MIT */
/*
 * sorter ROUNDS [signal|deep]
 *
 * Sorts through the C library, whose frames stand between main() and compare(). It may do so in a
 * signal's handler, or below a frame that is larger than the usual copy of a stack.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 20000, LARGE_FRAME = 12000 };

static int numbers[COUNT], rounds;

static int compare(const void *left, const void *right)
{
	return (*(const int *)left > *(const int *)right) -
	       (*(const int *)left < *(const int *)right);
}

__attribute__((noinline)) static void sort(int unused)
{
	unsigned state = (unsigned)unused;

	for (int round = 0; round < rounds; round++) {
		for (int i = 0; i < COUNT; i++)
			numbers[i] = (int)((state = state * 1103515245 + 12345) >> 1);
		/* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): only raise() signals */
		qsort(numbers, COUNT, sizeof(*numbers), compare);
	}
}

__attribute__((noinline)) static int deep(void)
{
	volatile char room[LARGE_FRAME];

	for (int i = 0; i < LARGE_FRAME; i++)
		room[i] = 0;
	sort(0);
	return room[1];
}

int main(int argc, char **argv)
{
	rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
	if (argc < 3)
		sort(0);
	else if (strcmp(argv[2], "deep") == 0)
		deep();
	else if (signal(SIGUSR1, sort) == SIG_ERR || raise(SIGUSR1) != 0)
		return EXIT_FAILURE;
	return numbers[0] > numbers[1];
}
