/* SPDX-License-Identifier: MIT */
/*
 * generator map|dump|none [SECONDS]
 *
 * Takes page faults in code that it has copied to anonymous memory, and names that code in a perf
 * map or a jitdump. In a jitdump, a second function then takes the first one's place. It prints its
 * process number, and with SECONDS stays that long, or until the file "seen" appears.
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { CODE_BYTES = 256, STRIDE = 1 << 16 };

typedef void touch_fn(volatile char *pages, long count);

/* It refers to nothing, so it runs anywhere. */
static void touch(volatile char *pages, long count)
{
	while (count--)
		pages[count * STRIDE] = 1;
}

static void *allocate(size_t size, int more_access)
{
	void *const memory = mmap(NULL, size, PROT_READ | PROT_WRITE | more_access,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	madvise(memory, size, MADV_NOHUGEPAGE);
	return memory;
}

static void run(char *code, long faults)
{
	touch_fn *function;

	memcpy(&function, &code, sizeof(function));
	function(allocate((size_t)faults * STRIDE, 0), faults);
}

static FILE *create(const char *start, const char *end)
{
	char path[64];

	snprintf(path, sizeof(path), "%s-%d.%s", start, getpid(), end);

	FILE *const file = fopen(path, "w+");

	if (!file)
		err(EXIT_FAILURE, "%s", path);
	return file;
}

static void note_load(FILE *dump, const char *code, const char name[8])
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);

	const uint64_t time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
	const uint64_t words[] = { time, 0, (uintptr_t)code, (uintptr_t)code, CODE_BYTES, time };

	fwrite((uint32_t[]){ 0, 8 + sizeof(words) + 8 + CODE_BYTES }, 8, 1, dump);
	fwrite(words, sizeof(words), 1, dump);
	fwrite(name, 8, 1, dump);
	fwrite(code, CODE_BYTES, 1, dump);
}

static void run_with_dump(char *code)
{
	static const uint32_t header[10] = { 0x4a695444, 1, sizeof(header) };
	FILE *const dump = create("jit", "dump");

	fwrite(header, sizeof(header), 1, dump);
	if (mmap(NULL, sizeof(header), PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) ==
	    MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	note_load(dump, code, "earlier");
	run(code, 300);
	note_load(dump, code, "later\0\0");
	run(code, 200);
}

int main(int argc, char **argv)
{
	char *const code = allocate(CODE_BYTES, PROT_EXEC);
	touch_fn *const original = touch;
	const void *bytes;

	memcpy(&bytes, &original, sizeof(bytes));
	memcpy(code, bytes, CODE_BYTES);
	__builtin___clear_cache(code, code + CODE_BYTES);
	printf("%d\n", getpid());
	if (argc > 1 && strcmp(argv[1], "dump") == 0)
		run_with_dump(code);
	else
		run(code, 300);
	if (argc > 1 && strcmp(argv[1], "map") == 0)
		fprintf(create("/tmp/perf", "map"), "%p %x made_here\n", (void *)code, CODE_BYTES);
	original(allocate((size_t)100 * STRIDE, 0), 100);
	for (long tenths = argc > 2 ? 10 * strtol(argv[2], NULL, 10) : 0;
	     tenths-- && access("seen", F_OK) != 0;)
		usleep(100000);
	return EXIT_SUCCESS;
}
