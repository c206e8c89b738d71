/* SPDX-License-Identifier: MIT */
/* What the kernel says about its PMUs and tracepoints. Files are read when first needed. */
#ifndef OPEV_HOST_SYSFS_H
#define OPEV_HOST_SYSFS_H

#include "defs/defs.h"

struct pmu {
	const char *name;
	uint32_t type;
	const char *cpus; /* NULL: all */
	bool in_sysfs, is_core, is_machine_wide;
	bool was_read, has_fields;
	LIST_OF(struct field) fields;
};

/* A file in a PMU's events folder. */
struct alias {
	struct table_item item;
	struct pmu *pmu;
};

struct alias_details {
	const char *path, *params, *unit;
	double scale;	/* 0 if there is none */
	unsigned flags; /* enum opev_term_flag bits */
};

struct sysfs {
	struct arena *arena;
	const char *root, *devices;
	struct pmu *pmus;
	size_t count;
	struct table aliases;
	bool has_aliases;
};

int sysfs_open(struct sysfs *sysfs, struct arena *arena, const char *root);

/* Reads the PMU's type and CPUs. Returns NULL if it has no type. */
struct pmu *sysfs_read_pmu(const struct sysfs *sysfs, struct pmu *pmu);
struct pmu *sysfs_find_pmu(const struct sysfs *sysfs, struct span name);
struct pmu *sysfs_find_type(const struct sysfs *sysfs, uint32_t type);
/* The next PMU named `stem`_N, such as uncore_imc_0. `previous` is NULL for the first. */
struct pmu *sysfs_next_instance(const struct sysfs *sysfs, struct span stem,
				const struct pmu *previous);
/* A PMU's name without its _N. */
struct span pmu_stem(const struct pmu *pmu);

/* Adds the format folder to pmu->fields. */
int sysfs_read_fields(const struct sysfs *sysfs, struct pmu *pmu);

/* Every PMU's aliases, or NULL if memory ran out. */
const struct table *sysfs_aliases(struct sysfs *sysfs);
/* Strings go into `arena`. */
int sysfs_read_alias(const struct sysfs *sysfs, const struct alias *alias, struct arena *arena,
		     struct alias_details *details, struct fault *fault);

/* Each SYSTEM:NAME that a shell pattern matches, and then NULL. NULL if memory ran out. */
const char *const *tracefs_list(const struct sysfs *sysfs, struct arena *arena,
				const char *pattern);
bool tracefs_find(const struct sysfs *sysfs, struct arena *arena, struct span system,
		  struct span name, uint64_t *id);

#endif
