/* SPDX-License-Identifier: MIT */
/* calls N: makes N system calls that do next to nothing. */
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	for (unsigned long left = argc > 1 ? strtoul(argv[1], NULL, 10) : 0; left; left--)
		getppid();
	return 0;
}
