/* SPDX-License-Identifier: MIT */
/* The CPU map: which CPU type a machine is, and what else that type is called. */
#ifndef OPEV_DEFS_CPU_MAP_H
#define OPEV_DEFS_CPU_MAP_H

#include "base/fault.h"

/* What identifies a core. Those from TRAIT_FAMILY on are numbers. */
enum cpu_trait {
	TRAIT_VENDOR,
	TRAIT_ISA,
	TRAIT_DRIVER,
	TRAIT_PMU,
	TRAIT_FAMILY,
	TRAIT_MODEL,
	TRAIT_STEPPING,
	TRAIT_PVR,
	TRAIT_IMPLEMENTER,
	TRAIT_PART,
	TRAIT_REVISION,
	TRAIT_MACHINE,
	TRAIT_COUNT,
};

/* A value is NULL where the machine does not say. */
struct cpu_identity {
	const char *traits[TRAIT_COUNT];
};

/* One line. The first line for a type describes it; later ones only match more machines. */
struct cpu_type {
	const char *name, *folder, *libpfm, *other_names;
	const char *table; /* the vendor's list, under generated/; may be NULL */
	const char *traits[TRAIT_COUNT];
};

/* A name for some types, or for the machines among them that have these traits. */
struct cpu_family {
	const char *name;
	const char *members; /* patterns for types' names, and earlier families' names */
	const char *traits[TRAIT_COUNT];
};

struct cpu_map {
	LIST_OF(struct cpu_type) types;
	LIST_OF(struct cpu_family) families;
	const char *hybrid_pmus; /* every pmu: value, as a comma list */
};

/* Adds a file's lines after those already there. Bad lines go to `reporter`. */
int cpu_map_load(struct cpu_map *map, struct arena *arena, const char *path,
		 struct reporter reporter, struct fault *fault);

const struct cpu_type *cpu_map_detect(const struct cpu_map *map, const struct cpu_identity *cpu);
/* By any of its names. */
const struct cpu_type *cpu_map_find(const struct cpu_map *map, const char *name);
bool cpu_type_has_name(const struct cpu_type *type, const char *name);
/* NULL-terminated, the type's own first. */
const char **cpu_type_names(const struct cpu_type *type, struct arena *arena);
/*
 * The families of a type with these `names`, NULL-terminated. `cpu` is NULL if there is no machine
 * to ask, which leaves out the families that test traits.
 */
const char **cpu_map_families(const struct cpu_map *map, const char *const *names,
			      const struct cpu_identity *cpu, struct arena *arena);

/* Whether a cpu: value covers a CPU. A family is named whole, never by a wildcard. */
bool cpu_patterns_match(const char *patterns, const char *const *names,
			const char *const *families);

#endif
