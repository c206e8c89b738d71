/* SPDX-License-Identifier: MIT */
/* The events that the kernel defines for every CPU, under perf's names. */
#ifndef OPEV_HOST_BUILTIN_H
#define OPEV_HOST_BUILTIN_H

#include "support/text.h"

enum builtin_nature {
	BUILTIN_PLAIN,
	BUILTIN_CLOCK,	     /* counts nanoseconds, and ignores modes unless it is sampled */
	BUILTIN_KERNEL_ONLY, /* always happens in kernel mode */
};

struct builtin {
	const char *name;
	const char *other_name; /* may be NULL */
	uint32_t type;
	enum builtin_nature nature;
	uint64_t config;
	const char *description;
	const char *constant; /* its name in <linux/perf_event.h>; NULL for a cache event */
};

/* NULL past the last. */
const struct builtin *builtin_at(size_t index);
/* Every name and other name, some of them twice; NULL past the last. */
const char *builtin_name_at(size_t index);
const struct builtin *builtin_by_name(struct span name);
const struct builtin *builtin_by_code(uint32_t type, uint64_t config);

#endif
