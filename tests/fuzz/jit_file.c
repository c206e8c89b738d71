/* SPDX-License-Identifier: MIT */
/* Takes the data as a perf map, and as a jitdump. */
#include "tests/fuzz/fuzz.h"

#include "tools/common/cli.h"
#include "tools/perfdata/jit_files.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char path[] = "/tmp/opev-fuzz-XXXXXX";

static void remove_file(void)
{
	unlink(path);
}

static void check_symbol(void *user, const struct jit_symbol *symbol)
{
	(void)user;
	if (symbol->start + symbol->size <= symbol->start || !*symbol->name ||
	    strlen(symbol->name) > JIT_MAX_NAME_BYTES)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static int fd = -1;

	if (fd < 0) {
		fd = mkstemp(path);
		atexit(remove_file);
		/* The fuzzer and the sanitizers keep their own hold on standard error. */
		stderr = cli_must(fopen("/dev/null", "we"));
	}
	if (pwrite(fd, data, size, 0) != (ssize_t)size || ftruncate(fd, (off_t)size) != 0)
		abort();
	jit_file_read(&(struct jit_file){ .folder = AT_FDCWD, .path = path }, check_symbol, NULL);
	jit_file_read(&(struct jit_file){ .folder = AT_FDCWD, .path = path, .is_dump = true },
		      check_symbol, NULL);
	return 0;
}
