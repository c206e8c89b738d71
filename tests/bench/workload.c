/* SPDX-License-Identifier: MIT */
/*
 * workload spin|fault ROUNDS
 *
 * Each round descends through one of 4,096 call stacks, and there computes for a moment or takes
 * a page fault. Prints the seconds that all rounds took.
 */
#include "tests/bench/clock.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { DEPTH = 6, SPINS = 1000 };

typedef void step_fn(unsigned long path, int depth);

static step_fn north, east, south, west;
static step_fn *const steps[] = { north, east, south, west };
static char *page;
static volatile unsigned long sink;

/* Inlined, so that each caller is a symbol with samples of its own. */
__attribute__((always_inline)) static inline void step(unsigned long path, int depth, char mark)
{
	if (depth > 0) {
		steps[path % 4](path / 4, depth - 1);
	} else if (page) {
		*(volatile char *)page = mark;
		madvise(page, 1, MADV_DONTNEED);
	} else {
		for (int i = 0; i < SPINS; i++)
			sink = sink * 3 + (unsigned long)mark;
	}
}

static void north(unsigned long path, int depth)
{
	step(path, depth, 'n');
}

static void east(unsigned long path, int depth)
{
	step(path, depth, 'e');
}

static void south(unsigned long path, int depth)
{
	step(path, depth, 's');
}

static void west(unsigned long path, int depth)
{
	step(path, depth, 'w');
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: workload spin|fault ROUNDS");
	if (strcmp(argv[1], "fault") == 0 &&
	    (page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) == MAP_FAILED)
		err(1, "mmap");

	const unsigned long rounds = strtoul(argv[2], NULL, 10);
	const double start = seconds_now();

	for (unsigned long round = 0; round < rounds; round++)
		north(round, DEPTH);
	printf("%.9f\n", seconds_now() - start);
	return 0;
}
