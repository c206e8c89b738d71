/* SPDX-License-Identifier: MIT */
#include "host/context.h"

#include <inttypes.h>

/* An Arm core's MIDR_EL1 register. */
static const struct bits midr_implementer = { .mask = 0xff000000 }, midr_part = { .mask = 0xfff0 };
/* The variant and the revision together, so that r1p2 is 0x12. */
static const struct bits midr_revision = { .mask = 0xf0000f };

static void read_cpuinfo_line(struct arena *arena, struct span key, struct span value,
			      struct cpu_identity *cpu)
{
	static const struct {
		const char *key;
		enum cpu_trait trait;
	} keys[] = {
		{ "vendor_id", TRAIT_VENDOR },
		{ "cpu family", TRAIT_FAMILY },
		{ "model", TRAIT_MODEL },
		{ "stepping", TRAIT_STEPPING },
		{ "CPU implementer", TRAIT_IMPLEMENTER },
		{ "CPU part", TRAIT_PART },
		{ "isa", TRAIT_ISA },
		{ "mvendorid", TRAIT_IMPLEMENTER },
		{ "marchid", TRAIT_PART },
		{ "mimpid", TRAIT_REVISION },
	};
	static const char pvr_label[] = "(pvr ", machine_label[] = "machine = ";
	/* "revision : 2.0 (pvr 004e 1200)" is the chip's own, even in a compatibility mode. */
	const char *const pvr = memmem(value.start, value.length, pvr_label, strlen(pvr_label));
	/* On s390: "processor 0: version = 00,  identification = 0133E8,  machine = 3931" */
	const char *const machine =
		memmem(value.start, value.length, machine_label, strlen(machine_label));

	if (machine && !cpu->traits[TRAIT_MACHINE])
		cpu->traits[TRAIT_MACHINE] =
			arena_printf(arena, "0x%.4s", machine + strlen(machine_label));
	if (pvr && span_equals(key, "revision") && !cpu->traits[TRAIT_PVR])
		cpu->traits[TRAIT_PVR] = arena_printf(arena, "0x%.4s", pvr + strlen(pvr_label));
	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		if (span_equals(key, keys[i].key) && !cpu->traits[keys[i].trait])
			cpu->traits[keys[i].trait] =
				arena_strndup(arena, value.start, value.length);
}

static void read_midr(const struct sysfs *sysfs, const char *cpus, struct cpu_identity *cpu)
{
	uint64_t first = 0, last;

	if (cpus)
		next_range(&(struct span){ cpus, strlen(cpus) }, &first, &last);

	const char *const text = file_read_value(sysfs->arena,
						 "%s/sys/devices/system/cpu/cpu%" PRIu64
						 "/regs/identification/midr_el1",
						 sysfs->root, first);
	uint64_t midr[CONFIG_WORDS] = { 0 };

	if (!text || !parse_number(span_of(text), 16, &midr[0]))
		return;
	cpu->traits[TRAIT_IMPLEMENTER] =
		arena_printf(sysfs->arena, "%#" PRIx64, bits_get(midr_implementer, midr));
	cpu->traits[TRAIT_PART] =
		arena_printf(sysfs->arena, "%#" PRIx64, bits_get(midr_part, midr));
	cpu->traits[TRAIT_REVISION] =
		arena_printf(sysfs->arena, "%#" PRIx64, bits_get(midr_revision, midr));
}

/* Identifies the cores that `pmu` serves; the first core if `pmu` is NULL. */
static void identify_cpu(const struct sysfs *sysfs, const struct pmu *pmu, struct cpu_identity *cpu)
{
	/* Its first page has the first core, and spares the kernel the work for all the others. */
	const char *const cpuinfo = file_read_value(sysfs->arena, "%s/proc/cpuinfo", sysfs->root);
	struct span lines = span_of(cpuinfo ? cpuinfo : ""), value, key;

	*cpu = (struct cpu_identity){ 0 };
	while (span_next(&lines, '\n', &value))
		if (span_next(&value, ':', &key) && value.start)
			read_cpuinfo_line(sysfs->arena, span_trim(key), span_trim(value), cpu);
	read_midr(sysfs, pmu ? pmu->cpus : NULL, cpu);
	if (pmu) {
		cpu->traits[TRAIT_PMU] = pmu->name;
		cpu->traits[TRAIT_DRIVER] = file_read_value(sysfs->arena, "%s/%s/caps/pmu_name",
							    sysfs->devices, pmu->name);
	}
}

/* A kind of core that a machine has. */
struct detected {
	const struct cpu_type *type;
	struct pmu *pmu; /* NULL if the kernel lists none */
	struct cpu_identity identity;
};

static size_t detect_cores(const struct cpu_map *map, const struct sysfs *sysfs,
			   struct detected found[MAX_CORE_TYPES])
{
	static const struct cpu_type unknown_type = { .name = "unknown" };
	size_t count = 0;

	found[0].pmu = NULL;
	for (size_t i = 0; i < sysfs->count && count < MAX_CORE_TYPES; i++) {
		struct pmu *const pmu = &sysfs->pmus[i];
		size_t at = count;

		/* A driver registers a PMU for each kind of core that the model may have. */
		if (!pmu->is_core || !sysfs_read_pmu(sysfs, pmu) || (pmu->cpus && !*pmu->cpus))
			continue;
		/* In the kernel's order, which puts the big cores first. */
		for (count++; at > 0 && pmu->type < found[at - 1].pmu->type; at--)
			found[at].pmu = found[at - 1].pmu;
		found[at].pmu = pmu;
	}
	count = count ? count : 1;
	for (size_t i = 0; i < count; i++) {
		identify_cpu(sysfs, found[i].pmu, &found[i].identity);
		found[i].type = cpu_map_detect(map, &found[i].identity);
		found[i].type = found[i].type ? found[i].type : &unknown_type;
	}
	return count;
}

/* A sysroot may describe a CPU other than the one whose PMU would get the codes. */
static bool contradicts_real_cpu(struct opev_ctx *ctx, const struct cpu_type *type)
{
	struct detected real[MAX_CORE_TYPES];
	struct sysfs sysfs;

	if (!*ctx->sysfs.root)
		return false;
	if (sysfs_open(&sysfs, &ctx->arena, "") < 0)
		return true;
	for (size_t i = detect_cores(&ctx->map, &sysfs, real); i-- > 0;)
		if (!real[i].pmu || real[i].type == type)
			return false;
	return true;
}

/* The PMU for a core that detection found none for. */
static struct pmu *declared_pmu(struct opev_ctx *ctx, const struct core *core, bool is_host)
{
	const char *const name = core->defs.core.name ? core->defs.core.name : "cpu";
	const struct pmu described = { .name = name, .type = PERF_TYPE_RAW, .is_core = true };
	struct pmu *const listed = is_host ? sysfs_find_pmu(&ctx->sysfs, span_of(name)) : NULL;

	if (!listed)
		return arena_copy(&ctx->arena, &described, sizeof(described));
	listed->is_core = true;
	return listed;
}

struct core_request {
	struct detected detected;
	const char *first_name; /* the name to try first in a user's tree; may be NULL */
	bool is_host, is_quiet;
};

static int load_core(struct opev_ctx *ctx, struct core_request request, struct core **out)
{
	const struct cpu_type *const type = request.detected.type;
	struct pmu *const pmu = request.detected.pmu;
	struct core *const core = arena_alloc(&ctx->arena, sizeof(*core));
	const char *const *const names = cpu_type_names(type, &ctx->arena);

	if (!core || !names)
		return FAIL_NO_MEMORY(&ctx->fault);
	core->type = *type;
	core->is_foreign = !request.is_host || contradicts_real_cpu(ctx, type);
	core->scope =
		(struct scope){ names,
				request.first_name,
				type->folder,
				arena_printf(&ctx->arena, "cpu,%s,%s", pmu ? pmu->name : "",
					     type->traits[TRAIT_PMU] && !(pmu && ctx->is_hybrid)
						     ? type->traits[TRAIT_PMU]
						     : ""),
				ctx->core_pmus,
				cpu_map_families(&ctx->map, names, &request.detected.identity,
						 &ctx->arena) };
	if (!core->scope.own_pmus || !core->scope.families)
		return FAIL_NO_MEMORY(&ctx->fault);

	struct parser parser = { .arena = &ctx->arena, .defs = &core->defs, .fault = &ctx->fault };
	const int result = load_layers(&parser, &ctx->sources, &core->scope,
				       request.is_quiet ? (struct reporter){ 0 } : ctx->reporter);

	if (result < 0)
		return result;
	if (catalogs_of_type(core->catalogs, &ctx->arena, ctx->sources.installed_tree, type,
			     core_libpfm_name(core), core->defs.installed_layer + 1) < 0)
		return FAIL_NO_MEMORY(&ctx->fault);
	core->pmu = pmu ? pmu : declared_pmu(ctx, core, request.is_host);
	*out = core;
	return core->pmu ? 0 : FAIL_NO_MEMORY(&ctx->fault);
}

static int refuse_type(struct opev_ctx *ctx, const char *name)
{
	struct suggestion suggestion = { .typed = span_of(name) };

	fault_set(&ctx->fault, NOWHERE, "unknown CPU type '%s'", name);
	LIST_FOR_EACH(struct cpu_type, type, &ctx->map.types)
		for (const char *const *known = cpu_type_names(type, &ctx->arena); known && *known;
		     known++) {
			const char *const slash = strchr(*known, '/');

			if (slash && span_matches(span_of(name), slash + 1)) {
				fault_hint(&ctx->fault, "did you mean '%s'?", *known);
				return -ENODEV;
			}
			suggestion_offer(&suggestion, *known);
		}
	if (!fault_suggest(&ctx->fault, &suggestion))
		fault_hint(&ctx->fault, "'opev list --cpu-types' shows them");
	return -ENODEV;
}

static int load_foreign_core(struct opev_ctx *ctx, const char *name)
{
	const struct cpu_type *type = cpu_map_find(&ctx->map, name);
	const struct cpu_type folder_only = { .name = name, .folder = name };

	if (!type && (tree_has_folder(ctx->sources.user_tree, name) ||
		      tree_has_folder(ctx->sources.lower_tree, name) ||
		      tree_has_folder(ctx->sources.installed_tree, name)))
		type = &folder_only;
	if (!type)
		return refuse_type(ctx, name);
	ctx->is_hybrid = false;
	ctx->core_count = 1;
	return load_core(ctx, (struct core_request){ .detected.type = type, .first_name = name },
			 &ctx->cores[0]);
}

int cores_set_up(struct opev_ctx *ctx, const char *requested_type)
{
	struct detected found[MAX_CORE_TYPES];
	const size_t count = detect_cores(&ctx->map, &ctx->sysfs, found);
	const char *const name = requested_type ? arena_strdup(&ctx->arena, requested_type) : NULL;
	int result = 0;

	ctx->is_hybrid = count > 1;
	ctx->core_pmus = ctx->map.hybrid_pmus;
	for (size_t i = 0; i < count && found[i].pmu && ctx->core_pmus; i++)
		ctx->core_pmus =
			arena_printf(&ctx->arena, "%s,%s", found[i].pmu->name, ctx->core_pmus);
	if (!ctx->core_pmus || (requested_type && !name))
		return FAIL_NO_MEMORY(&ctx->fault);
	for (size_t i = 0; i < count && result == 0; i++) {
		/* Each core reads the same files: one report of a bad line is enough. */
		const struct core_request request = { found[i], name, true, ctx->core_count > 0 };

		if (!name || cpu_type_has_name(found[i].type, name))
			result = load_core(ctx, request, &ctx->cores[ctx->core_count++]);
	}
	return name && ctx->core_count == 0 ? load_foreign_core(ctx, name) : result;
}

int core_for_guest(struct opev_ctx *ctx, const struct cpu_type *type, struct core **out)
{
	for (size_t i = 0; i < ctx->guest_cores.count; i++) {
		*out = ctx->guest_cores.items[i];
		if ((*out)->type.name == type->name)
			return 0;
	}

	const int result = load_core(
		ctx, (struct core_request){ .detected.type = type, .is_quiet = true }, out);

	if (result == 0 && LIST_ADD(&ctx->arena, &ctx->guest_cores, *out) < 0)
		return FAIL_NO_MEMORY(&ctx->fault);
	return result;
}

int core_load_sets(struct opev_ctx *ctx, struct core *core)
{
	if (core->has_sets)
		return 0;

	struct parser parser = { .arena = &ctx->arena, .defs = &core->defs, .fault = &ctx->fault };

	core->has_sets = true;
	return load_portable(&parser, &ctx->sources, &core->scope, ctx->reporter);
}

const struct table *core_oprofile_names(struct opev_ctx *ctx, struct core *core)
{
	struct fault ignored;
	struct parser parser = { .arena = &ctx->arena,
				 .defs = &core->defs,
				 .fault = &ignored,
				 .layer = oprofile_layer(core) };

	if (!core->has_oprofile_names && !ctx->sources.is_for_oprofile)
		load_oprofile_names(&parser, &ctx->sources, &core->scope, &core->oprofile_names);
	core->has_oprofile_names = true;
	return &core->oprofile_names;
}

int ctx_load_sets(struct opev_ctx *ctx)
{
	int result = 0;

	for (size_t i = 0; result == 0 && i < ctx->core_count; i++)
		result = core_load_sets(ctx, ctx->cores[i]);
	return result;
}

const char *core_libpfm_name(const struct core *core)
{
	return core->defs.libpfm ? core->defs.libpfm : core->type.libpfm;
}

const struct extra_table *core_extra_table(const struct core *core, const char *name)
{
	LIST_FOR_EACH(struct extra_table, table, &core->defs.extra_tables)
		if (span_matches(span_of(name), table->name))
			return table;
	return NULL;
}

struct libpfm_table *core_libpfm(struct opev_ctx *ctx, struct core *core)
{
	const char *const name = core_libpfm_name(core);
	/* libpfm4 may know a CPU that the map does not. */
	const bool may_detect = !core->is_foreign && !ctx->is_hybrid && !*ctx->sysfs.root;

	if (!core->has_asked_libpfm && (name || may_detect))
		core->libpfm_error = libpfm_read_table(&ctx->arena, name, &core->libpfm);
	core->has_asked_libpfm = true;
	return core->libpfm;
}
