/* SPDX-License-Identifier: MIT */
/* From bits back to names, by encoding every name there is. */
#ifndef OPEV_INSPECT_NAMES_H
#define OPEV_INSPECT_NAMES_H

#include "resolve/resolver.h"

struct names {
	/* The question. */
	struct arena *arena;
	uint32_t type; /* read only if there is no PMU */
	uint64_t config[CONFIG_WORDS];
	unsigned modes; /* names for just these modes are wanted too; 0 for none */
	bool natives_only;

	/* The answer. */
	struct table exact;
	const char *nearest;		     /* a name and modifiers that give the bits, or NULL */
	LIST_OF(const char *) other_config1; /* names that differ only in config1 */
};

/* `pmu` is NULL for software events and tracepoints. */
int find_names(struct opev_ctx *ctx, struct core *core, struct pmu *pmu, struct names *names);

#endif
