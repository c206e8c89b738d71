/* SPDX-License-Identifier: MIT */
/* The file of -f. A regular one is locked while it is open, as a profile is. */
#ifndef OPEV_TOOLS_COUNT_RESULTS_FILE_H
#define OPEV_TOOLS_COUNT_RESULTS_FILE_H

#include <stdbool.h>
#include <stddef.h>

struct results_file {
	const char *name; /* NULL for standard output */
	const char *path; /* once it is to be replaced: where the name leads */
	int fd;
	bool is_own;	/* a regular file, and not opev's standard output or error */
	bool is_unused; /* it is new, and the count has not started */
};

/* False once the reason is printed. Opening a FIFO waits for its reader. */
bool results_file_open(struct results_file *file, const char *name);

/* The others return 0 or an errno. A file that is closed before this is left as it was. */
int results_file_empty(struct results_file *file);
int results_file_close(struct results_file *file);

/*
 * In place of emptying and writing an own file: a reader then finds no file or a whole one. The
 * first comes before the count, and is false once the reason is printed.
 */
bool results_file_prepare_to_replace(struct results_file *file);
int results_file_replace(struct results_file *file, const char *text, size_t length);

#endif
