/* SPDX-License-Identifier: MIT */
#ifndef OPEV_HOST_CONTEXT_H
#define OPEV_HOST_CONTEXT_H

#include "defs/catalog.h"
#include "defs/load.h"
#include "host/libpfm.h"
#include "host/sysfs.h"

/* One kind of core, with its own view of every layer. A hybrid machine has several. */
struct core {
	struct cpu_type type;
	struct scope scope;
	struct defs defs;
	struct catalog catalogs[CATALOG_KINDS]; /* below every layer of `defs` */
	struct pmu *pmu;
	bool is_foreign;
	bool has_sets, has_oprofile_names;
	struct table oprofile_names; /* see core_oprofile_names() */
	bool has_listed_codes;
	uint64_t listed_codes; /* see listed_codes() */
	bool has_asked_libpfm;
	int libpfm_error;
	struct libpfm_table *libpfm;
	struct table facts; /* those that formulas have asked for */
};

struct opev_ctx {
	struct arena arena;
	struct fault fault;
	struct reporter reporter;
	struct sources sources;
	struct cpu_map map;
	struct sysfs sysfs;
	struct core *cores[MAX_CORE_TYPES];
	size_t core_count;
	bool is_hybrid;
	unsigned walks;	       /* calls of opev_list() under way */
	const char *core_pmus; /* a comma list of every name that a core PMU is known to have */
	/* What a spec's "pmu::" has asked for, beyond the machine's own. */
	LIST_OF(struct core *) guest_cores;
	LIST_OF(struct libpfm_table *) guest_tables;
	LIST_OF(const char *) cpu_types;
};

/* Finds the machine's cores, or sets up the one that was asked for. */
int cores_set_up(struct opev_ctx *ctx, const char *requested_type);

/* The core for a CPU type that is not the context's own, loaded once. */
int core_for_guest(struct opev_ctx *ctx, const struct cpu_type *type, struct core **out);

/* Reads the shipped sets and their portable names, unless that has been done. */
int core_load_sets(struct opev_ctx *ctx, struct core *core);
int ctx_load_sets(struct opev_ctx *ctx);

/* The layer of OProfile's names where they only fill gaps, which is below the catalogs. */
static inline unsigned oprofile_layer(const struct core *core)
{
	return core->defs.installed_layer + 1 + CATALOG_KINDS;
}

/* Those names, read once. It is empty where they are in the installed layer. */
const struct table *core_oprofile_names(struct opev_ctx *ctx, struct core *core);

/* The name of libpfm4's table for the core, or NULL. */
const char *core_libpfm_name(const struct core *core);
/* The libpfm-table: line for a table, or NULL. */
const struct extra_table *core_extra_table(const struct core *core, const char *name);
/* libpfm4's table for the core, or NULL. */
struct libpfm_table *core_libpfm(struct opev_ctx *ctx, struct core *core);

#endif
