/* SPDX-License-Identifier: MIT */
/* What /proc and /sys say about a kernel and its modules. */
#ifndef OPEV_TOOLS_SYMBOLS_KERNEL_H
#define OPEV_TOOLS_SYMBOLS_KERNEL_H

#include "tools/symbols/binary.h"

struct kernel {
	const char *root; /* above proc and sys; "" for the running kernel */
	struct pool *strings;
	bool has_read_all, shows_addresses;
	size_t hidden_count;
	struct kernel_part *core; /* NULL until the start of kallsyms is read */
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
/* NULL if kallsyms cannot be read, hides the addresses, or has no such module. */
const struct kernel_part *kernel_symbols(struct kernel *kernel, const char *module);
/* One without a name if there is none. */
struct symbol kernel_symbol_at(const struct kernel_part *part, uint64_t address);
/* Where a module is loaded, or else where the kernel has `symbol`; 0 if that is not known. */
uint64_t kernel_address(struct kernel *kernel, const char *module, const char *symbol);

#endif
