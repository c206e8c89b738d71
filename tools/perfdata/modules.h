/* SPDX-License-Identifier: MIT */
/* The modules that a kernel has loaded, and where. */
#ifndef OPEV_TOOLS_PERFDATA_MODULES_H
#define OPEV_TOOLS_PERFDATA_MODULES_H

#include <stdint.h>

/* Lent for the length of the callback. */
struct loaded_module {
	const char *name;
	uint64_t start, size;
};

typedef void module_fn(void *user, const struct loaded_module *module);

/* `root` is the folder above proc, or "". Modules whose address is hidden are left out. */
void modules_visit(const char *root, module_fn *visit, void *user);

#endif
