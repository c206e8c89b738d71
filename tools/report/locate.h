/* SPDX-License-Identifier: MIT */
/* Finds the symbols of the very code that was recorded, and of no other version of it. */
#ifndef OPEV_TOOLS_REPORT_LOCATE_H
#define OPEV_TOOLS_REPORT_LOCATE_H

#include "tools/report/binary.h"
#include "tools/report/kallsyms.h"

/* NULL-terminated lists, and texts that are NULL if not given. */
struct search_options {
	const char *root, *vmlinux;
	const char **image_folders, **debug_folders;
	const char *perf_cache; /* where perf record keeps copies of binaries */
};

struct locator {
	const struct search_options *options;
	struct pool *strings;
	const char *root, *debug_path;
	struct kernel kernel;
	bool is_quiet;
	const char *first_undated; /* of the files that may have changed unnoticed */
	size_t undated_count;
};

/* An image has a binary, or only symbols, or the reason why it has neither. */
struct located {
	struct binary *binary; /* to be closed */
	const struct symbol_table *symbols;
	const char *reason;
	uint64_t base; /* for the kernel's code, the address at offset 0 */
};

struct locator locator_new(const struct search_options *options, struct pool *strings);
/* Warns of the files that could not be checked. */
void locator_free(struct locator *locator);

/* Warns of symbols that a user would miss, and of those that could not be checked. */
struct located locate(struct locator *locator, const struct image *image, bool wants_lines);
/* A program, a library or the vDSO, without its symbols or any warning. NULL if it is not found. */
struct binary *locate_quietly(struct locator *locator, const struct image *image);

#endif
