/* SPDX-License-Identifier: MIT */
/* Reads what opev count --json wrote. */
#ifndef OPEV_TOOLS_DIFF_COUNT_FILE_H
#define OPEV_TOOLS_DIFF_COUNT_FILE_H

#include "tools/diff/change.h"

struct counted {
	struct subject subject; /* with no repeat */
	const char *unit, *reason, *scope, *only_cpus;
	enum opev_status status;
	int exit_status;
	double value, runs, stddev, error; /* NAN if not given */
};

struct count_file {
	struct counted *items; /* to be freed */
	size_t count;
};

/* Texts are kept in `strings`. False once the reason is printed. */
bool count_file_read(struct count_file *file, const char *path, struct pool *strings);

#endif
