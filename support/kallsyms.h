/* SPDX-License-Identifier: MIT */
#ifndef OPEV_SUPPORT_KALLSYMS_H
#define OPEV_SUPPORT_KALLSYMS_H

#include "support/text.h"

/* Its texts end in a NUL, and are lent for the call. */
struct kallsyms_entry {
	uint64_t address; /* 0 if the kernel hides it */
	struct span name;
	const char *module; /* in its brackets; NULL for the kernel itself */
	bool is_code, is_global, is_weak;
};

/* Returns whether it wants more. The kernel takes a tenth of a second to print them all. */
typedef bool kallsyms_fn(void *user, const struct kallsyms_entry *symbol);

/* Reads /proc/kallsyms below `root`. Returns 0, or a negative errno if it cannot be opened. */
int kallsyms_visit(const char *root, kallsyms_fn *visit, void *user);

#endif
