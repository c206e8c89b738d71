/* SPDX-License-Identifier: MIT */
/* The files in which a program names the code that it generates: perf maps and jitdumps. */
#ifndef OPEV_TOOLS_PERFDATA_JIT_FILES_H
#define OPEV_TOOLS_PERFDATA_JIT_FILES_H

#include "support/text.h"

#include <sys/types.h>
#include <time.h>

/* For one process. */
enum { JIT_MAX_SYMBOLS = 2000000, JIT_MAX_NAME_BYTES = 4096 };

/* Lent for the length of the callback. */
struct jit_symbol {
	uint64_t start, size;
	uint64_t time; /* when the code came there, by CLOCK_MONOTONIC; 0 if not known */
	const char *name;
	struct span
		rules; /* an .eh_frame, as if it followed the code at a multiple of 8; or empty */
};

typedef void jit_symbol_fn(void *user, const struct jit_symbol *symbol);

struct jit_file {
	int folder; /* as openat() takes it */
	const char *path;
	bool is_dump;
	uid_t owner;	/* may own it, besides this user and root */
	time_t started; /* a file last written before this is another process's; may be 0 */
};

enum jit_outcome { JIT_ABSENT, JIT_REFUSED, JIT_READ };

/* Whether a mapping of this name has no file on disk behind it, and so may hold generated code. */
bool jit_may_generate_in(const char *mapping_name);
/* A program maps its jitdump, to tell profilers where that is. */
bool jit_is_dump(const char *mapping_name);

/* Visits the symbols in the file's order. Warns of a refusal, and of parts that are left out. */
enum jit_outcome jit_file_read(const struct jit_file *file, jit_symbol_fn *visit, void *user);

#endif
