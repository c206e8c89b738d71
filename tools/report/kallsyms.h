/* SPDX-License-Identifier: MIT */
/* What /proc and /sys say about a kernel and its modules. */
#ifndef OPEV_TOOLS_REPORT_KALLSYMS_H
#define OPEV_TOOLS_REPORT_KALLSYMS_H

#include "tools/report/profile.h"
#include "tools/report/symbol_table.h"

struct kernel {
	const char *root; /* above proc and sys; "" for the running kernel */
	struct pool *strings;
	bool has_read_start, has_read_all, shows_addresses;
	struct arena names;
	struct pool parts;
};

struct kernel kernel_new(const char *root, struct pool *strings);
void kernel_free(struct kernel *kernel);

/* Whether kallsyms can be read, and shows this user the addresses. */
bool kernel_shows_addresses(struct kernel *kernel);

/* In these, `module` is a name such as "[ext4]", or NULL for the kernel itself. */

/* NULL if it is not known. */
const char *kernel_build_id(const struct kernel *kernel, const char *module);
/*
 * At least those of a list of locations, which count from `base`; valid until the next call. NULL
 * if kallsyms cannot be read, hides the addresses, or has no such module.
 */
const struct symbol_table *kernel_symbols(struct kernel *kernel, const char *module,
					  const struct location *locations, uint64_t base);
/* Where a module is loaded, or else where the kernel has `symbol`; 0 if that is not known. */
uint64_t kernel_address(struct kernel *kernel, const char *module, const char *symbol);

#endif
