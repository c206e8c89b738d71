/* SPDX-License-Identifier: MIT */
/* A PMU's fields and named events, as the kernel and the event files together describe them. */
#ifndef OPEV_HOST_PMU_H
#define OPEV_HOST_PMU_H

#include "host/context.h"
#include "spec/spec.h"

/* The events that the kernel defines for every CPU, under perf's names. */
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

/* Reads the PMU's fields if need be. `core` gives those of a core PMU. */
int load_fields(struct opev_ctx *ctx, const struct core *core, struct pmu *pmu);
/* By name or alias. `pmu` may be NULL. The config words are fields of any PMU. */
const struct field *find_field(const struct pmu *pmu, struct span name);
/* The bits of a config word that some field covers; with `roles_only`, those the kernel owns. */
uint64_t field_bits(const struct pmu *pmu, unsigned word, bool roles_only);
/* The modes that a register value has switched on. */
unsigned register_modes(const struct pmu *pmu, const uint64_t config[CONFIG_WORDS]);
void sort_params(const struct pmu *pmu, struct parts *params);

const struct alias *find_alias(struct opev_ctx *ctx, const struct pmu *pmu, struct span name);

/* Finds the native code behind a generic event, and where that is said. */
bool find_generic_code(struct opev_ctx *ctx, struct core *core, struct arena *arena,
		       const struct builtin *generic, uint64_t config[CONFIG_WORDS],
		       struct place *from);
/* The same, from the event files alone: the generic: line, or NULL. */
const struct mapping *find_generic_line(const struct core *core, const struct builtin *generic);
/* The same, from sysfs alone. */
bool find_kernel_generic_code(struct opev_ctx *ctx, struct core *core, struct arena *arena,
			      const struct builtin *generic, uint64_t config[CONFIG_WORDS],
			      struct place *from);

/* A bit for each value of the field, below MAX_LISTED_CODES, that an event in sysfs has. */
uint64_t listed_codes(struct opev_ctx *ctx, struct core *core, const struct field *field);

#endif
