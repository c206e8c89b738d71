/* SPDX-License-Identifier: MIT */
/*
 * phases FIRST SECOND THIRD
 *
 * Three functions, one after the other, each computing for so many thousand turns. A machine that
 * changes its speed on the way thus changes their shares.
 */
#include <err.h>
#include <stdlib.h>

#ifdef IN_MEMORY
/* Some cores do this much faster while their other thread is idle, so its time swings widely. */
static volatile unsigned long sink;
#define STEP(value, constant) (sink = sink * 3 + (constant))
#else
#define STEP(value, constant) ((value) = (value) * (value) + (constant))
#endif

/* Each has a constant of its own, so that no compiler makes one function of them. */
#define PHASE(name, constant)                                                                      \
	__attribute__((noinline)) static void name(const char *thousands)                          \
	{                                                                                          \
		unsigned long value = 0;                                                           \
                                                                                                   \
		for (unsigned long i = 1000 * strtoul(thousands, NULL, 10); i > 0; i--)            \
			STEP(value, constant);                                                     \
		__asm__ volatile("" : : "r"(value));                                               \
	}

PHASE(first, 1)
PHASE(second, 2)
PHASE(third, 3)

int main(int argc, char **argv)
{
	if (argc != 4)
		errx(2, "usage: phases FIRST SECOND THIRD");
	first(argv[1]);
	second(argv[2]);
	third(argv[3]);
	return 0;
}
