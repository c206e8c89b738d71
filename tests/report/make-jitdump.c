/* SPDX-License-Identifier: MIT */
/*
 * Writes a jitdump to standard output. Each line of standard input is one of these:
 *
 *	load TIME ADDRESS SIZE NUMBER NAME
 *	move TIME ADDRESS SIZE NUMBER
 *	rules TIME			of the next load: 16 bytes of x86-64 code, whose frame has
 *24 other TIME
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOAD, MOVE, DEBUG_INFO, UNWINDING = 4 };

static void put_words(const uint64_t *words, size_t count)
{
	fwrite(words, sizeof(*words), count, stdout);
}

static void put_start(uint32_t kind, size_t size, uint64_t time)
{
	fwrite((uint32_t[]){ kind, (uint32_t)(size + 2 * sizeof(time)) }, sizeof(kind), 2, stdout);
	put_words(&time, 1);
}

static void put_record(char *line)
{
	char *rest = line + strcspn(line, " ");
	const uint64_t time = strtoull(rest, &rest, 0), address = strtoull(rest, &rest, 0);
	const uint64_t size = strtoull(rest, &rest, 0), number = strtoull(rest, &rest, 0);

	rest += strspn(rest, " ");
	rest[strcspn(rest, "\n")] = '\0';
	if (*line == 'l') {
		put_start(LOAD, 5 * sizeof(uint64_t) + strlen(rest) + 1 + (size_t)size, time);
		put_words((uint64_t[]){ 0, address, address, size, number }, 5);
		fwrite(rest, 1, strlen(rest) + 1, stdout);
		for (uint64_t i = 0; i < size; i++)
			putchar('c');
	} else if (*line == 'm') {
		put_start(MOVE, 6 * sizeof(uint64_t), time);
		put_words((uint64_t[]){ 0, address, 0, address, size, number }, 6);
	} else if (*line == 'r') {
		/* A CIE, and an FDE for the code that ends where they begin. */
		static const uint8_t
			table[48] = { 20,   [8] = 1, 'z',  'R',	      0,	 1,
				      0x78, 16,	     1,	   0x1b,      0x0c,	 7,
				      24,   0x90,    1,	   [24] = 20, [28] = 28, [32] = 0xd0,
				      0xff, 0xff,    0xff, 16 };

		put_start(UNWINDING, 3 * sizeof(uint64_t) + sizeof(table), time);
		put_words((uint64_t[]){ sizeof(table), 0, 0 }, 3);
		fwrite(table, sizeof(table), 1, stdout);
	} else {
		put_start(DEBUG_INFO, 2 * sizeof(uint64_t), time);
		put_words((uint64_t[]){ 0, 0 }, 2);
	}
}

int main(void)
{
	/* The magic number, the version and the header's size; then what no reader needs. */
	static const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	static char line[8192];

	fwrite(header, sizeof(header), 1, stdout);
	while (fgets(line, sizeof(line), stdin))
		put_record(line);
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
