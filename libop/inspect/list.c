/* SPDX-License-Identifier: MIT */
/* What there is: names, CPU types, and libpfm4's own tables. */
#include "formula/facts.h"
#include "resolve/draft.h"

#include <inttypes.h>
#include <limits.h>

#define LOWEST_LAYER UINT_MAX

static const enum opev_entry_kind kinds[] = { [DEF_NATIVE] = OPEV_ENTRY_NATIVE,
					      [DEF_PSEUDO] = OPEV_ENTRY_PSEUDO,
					      [DEF_FORMULA] = OPEV_ENTRY_FORMULA,
					      [DEF_SUFFIX] = OPEV_ENTRY_SUFFIX,
					      [DEF_SET] = OPEV_ENTRY_SET };

struct seen_name {
	struct table_item item;
	unsigned layer;
};

struct walk {
	struct opev_ctx *ctx;
	struct arena arena;
	struct table seen;
	unsigned sources;
	opev_entry_fn *visit;
	void *user;
};

/* Returns 1 if the name is new, and 0 if a lookup of it would find something else. */
static int claim_name(struct walk *walk, const char *name, unsigned layer)
{
	if (!name)
		return FAIL_NO_MEMORY(&walk->ctx->fault);
	for (const struct seen_name *seen = table_find(&walk->seen, span_of(name)); seen;
	     seen = (const struct seen_name *)seen->item.next_alike)
		if (seen->layer != layer || strcmp(seen->item.name, name) == 0)
			return 0;

	struct seen_name *const seen = arena_alloc(&walk->arena, sizeof(*seen));

	if (!seen)
		return FAIL_NO_MEMORY(&walk->ctx->fault);
	*seen = (struct seen_name){ .item.name = name, .layer = layer };
	return table_add(&walk->seen, &walk->arena, &seen->item) < 0
		       ? FAIL_NO_MEMORY(&walk->ctx->fault)
		       : 1;
}

static bool is_wanted(const struct walk *walk, enum opev_source source)
{
	return walk->sources & OPEV_SOURCE_BIT(source);
}

static int offer_entry(struct walk *walk, struct opev_entry entry, unsigned layer)
{
	const int is_new = claim_name(walk, entry.name, layer);

	if (is_new <= 0)
		return is_new;
	entry.description = entry.description ? entry.description : "";
	return is_wanted(walk, entry.source) ? walk->visit(walk->user, &entry) : 0;
}

/* The shipped tables have names and codes only. */
static const char *describe(struct walk *walk, struct core *core, const struct def *def)
{
	if (*def->description || def->kind != DEF_NATIVE || !is_wanted(walk, OPEV_SOURCE_FILE))
		return def->description;

	const struct libpfm_table *const table = core_libpfm(walk->ctx, core);
	const struct libpfm_event *const event =
		table ? table_find(&table->events, span_of(def->item.name)) : NULL;

	return event ? event->description : "";
}

static int list_masks(struct walk *walk, const struct core *core, const struct def *def)
{
	struct mask_set set;
	int result = 0;

	if (!def->mask_tables || find_mask_tables(&core->defs, def, &set, &walk->ctx->fault) < 0)
		return 0;
	for (size_t i = 0; i < set.count; i++)
		LIST_FOR_EACH(struct mask, mask, &set.tables[i]->masks) {
			struct opev_entry entry = { NULL, mask->description,
						    .file = mask->place.file,
						    .line = mask->place.line,
						    .kind = OPEV_ENTRY_MASK };

			if (result != 0 || (!mask->name && set.tables[i]->masks.count == 1))
				continue;
			entry.name = mask->name ? arena_printf(&walk->arena, "%s:%s",
							       def->item.name, mask->name)
						: arena_printf(&walk->arena, "%s:0x%" PRIx64,
							       def->item.name, mask->value);
			result = offer_entry(walk, entry, def->layer);
		}
	return result;
}

static int list_def(struct walk *walk, struct core *core, const struct def *def)
{
	if (def->error)
		return claim_name(walk, def->item.name, def->layer) < 0 ? -ENOMEM : 0;

	const struct table_item *const last = walk->seen.last;
	const int result =
		offer_entry(walk,
			    (struct opev_entry){ .name = def->item.name,
						 .description = describe(walk, core, def),
						 .definition = def->text,
						 .file = def->place.file,
						 .line = def->place.line,
						 .is_hidden = def->is_hidden,
						 .kind = def->begins_state ? OPEV_ENTRY_STATE
									   : kinds[def->kind] },
			    def->layer);

	return result == 0 && walk->seen.last != last ? list_masks(walk, core, def) : result;
}

/* A portable name is written once for many CPUs, and exists where its events do. A fact is none. */
static bool is_absent(const struct walk *walk, struct core *core, const struct def *def)
{
	struct resolver resolver;

	if (def->is_portable && fact_find(span_of(def->item.name)))
		return true;
	if (!def->is_portable || plan_start(walk->ctx, &resolver) < 0)
		return false;

	const int result = plan_add_def(&resolver, core, def);

	opev_plan_free(resolver.plan);
	return result == -ENOLINK;
}

static int list_files(struct walk *walk, struct core *core)
{
	int result = 0;

	TABLE_FOR_EACH(struct def, def, &core->defs.events)
		if (!is_absent(walk, core, def) && (result = list_def(walk, core, def)) != 0)
			return result;
	LIST_FOR_EACH(struct def, suffix, &core->defs.suffixes)
		if ((result = list_def(walk, core, suffix)) != 0)
			return result;
	return 0;
}

static bool has_pmu(const struct sysfs *sysfs, const char *name)
{
	return sysfs_find_pmu(sysfs, span_of(name)) ||
	       sysfs_next_instance(sysfs, span_of(name), NULL);
}

/* Thousands of uncore events are for PMUs that only the real machine can have. */
static int list_catalog(struct walk *walk, struct core *core, struct catalog *catalog)
{
	const char *pmu = "";
	bool is_present = false;
	int result = catalog_parse(catalog, &walk->ctx->fault);

	TABLE_FOR_EACH(struct def, def, &catalog->events) {
		if (def->pmu && strcmp(def->pmu, pmu) != 0)
			is_present = has_pmu(&walk->ctx->sysfs, pmu = def->pmu);
		if (result == 0 && (!def->pmu || is_present) &&
		    !builtin_by_name(span_of(def->item.name)))
			result = list_def(walk, core, def);
	}
	return result;
}

/* Whether the vendor's list gives one of libpfm4's names another code. */
static bool is_corrected(struct walk *walk, struct core *core, const char *name)
{
	const char *const spec =
		name ? arena_printf(&walk->arena, "%s::%s", core->libpfm->name, name) : NULL;
	struct resolver resolver;
	struct draft draft;

	if (!spec || !core->catalogs[CATALOG_CORE].line_count ||
	    plan_start(walk->ctx, &resolver) < 0)
		return false;

	const bool is_file = resolve_text(&resolver, core, spec, &draft) == 0 &&
			     draft.about.source == OPEV_SOURCE_FILE;

	opev_plan_free(resolver.plan);
	return is_file;
}

static int offer_libpfm_entry(struct walk *walk, struct core *core, struct opev_entry entry)
{
	if (is_corrected(walk, core, entry.name)) {
		entry.source = OPEV_SOURCE_FILE;
		entry.file = core->catalogs[CATALOG_CORE].path;
	}
	return offer_entry(walk, entry, LOWEST_LAYER);
}

static int list_libpfm(struct walk *walk, struct core *core)
{
	const struct libpfm_table *const table = core_libpfm(walk->ctx, core);
	int result = catalog_parse(&core->catalogs[CATALOG_CORE], &walk->ctx->fault);

	for (struct table_item *item = table ? table->events.first : NULL; item && result == 0;
	     item = item->next) {
		struct libpfm_event *const event = (struct libpfm_event *)item;
		struct opev_entry entry = { .name = item->name,
					    .description = event->description,
					    .source = OPEV_SOURCE_LIBPFM };

		if (libpfm_read_masks(&walk->ctx->arena, event) < 0)
			return FAIL_NO_MEMORY(&walk->ctx->fault);
		if (!builtin_by_name(span_of(item->name)))
			result = offer_libpfm_entry(walk, core, entry);
		entry.kind = OPEV_ENTRY_MASK;
		for (size_t i = 0; result == 0 && i < event->masks.count; i++) {
			entry.name = arena_printf(&walk->arena, "%s:%s", item->name,
						  event->masks.items[i].name);
			entry.description = event->masks.items[i].description;
			result = offer_libpfm_entry(walk, core, entry);
		}
	}
	return result;
}

static int list_builtins(struct walk *walk)
{
	const struct builtin *builtin;
	int result = 0;

	for (size_t i = 0; result == 0 && (builtin = builtin_at(i)); i++) {
		struct opev_entry entry = { builtin->name, builtin->description,
					    .source = OPEV_SOURCE_GENERIC };

		if (builtin->type == PERF_TYPE_SOFTWARE)
			entry.source = OPEV_SOURCE_SOFTWARE;
		result = offer_entry(walk, entry, LOWEST_LAYER);
	}
	return result;
}

static bool is_ours(const struct opev_ctx *ctx, const struct pmu *pmu)
{
	for (size_t i = 0; i < ctx->core_count; i++)
		if (ctx->cores[i]->pmu == pmu)
			return true;
	return !pmu->is_core;
}

static int list_aliases(struct walk *walk)
{
	const struct table *const aliases = sysfs_aliases(&walk->ctx->sysfs);
	int result = 0;

	if (!aliases)
		return FAIL_NO_MEMORY(&walk->ctx->fault);
	TABLE_FOR_EACH(struct alias, alias, aliases) {
		const struct span pmu =
			alias->pmu->is_core ? span_of(alias->pmu->name) : pmu_stem(alias->pmu);
		const struct opev_entry entry = { .name = arena_printf(&walk->arena, "%.*s/%s/",
								       SPAN_ARGS(pmu),
								       alias->item.name),
						  .source = OPEV_SOURCE_SYSFS };

		if (is_ours(walk->ctx, alias->pmu) &&
		    (result = offer_entry(walk, entry, LOWEST_LAYER)) != 0)
			break;
	}
	return result;
}

static int list_tracepoints(struct walk *walk)
{
	const char *const *name = tracefs_list(&walk->ctx->sysfs, &walk->arena, "*");
	int result = name ? 0 : FAIL_NO_MEMORY(&walk->ctx->fault);

	for (; result == 0 && *name; name++)
		result = offer_entry(walk,
				     (struct opev_entry){ *name, .source = OPEV_SOURCE_TRACEPOINT },
				     LOWEST_LAYER);
	return result;
}

int opev_list(struct opev_ctx *ctx, unsigned sources, opev_entry_fn *visit, void *user)
{
	struct walk walk = { .ctx = ctx, .sources = sources, .visit = visit, .user = user };
	int result = ctx_load_sets(ctx);

	ctx->walks++;
	for (size_t i = 0; i < ctx->core_count && (sources & OPEV_LIST_SETS); i++)
		TABLE_FOR_EACH(struct def, set, &ctx->cores[i]->defs.sets)
			if (result == 0 &&
			    !defs_find(&ctx->cores[i]->defs, span_of(set->item.name), 0))
				result = list_def(&walk, ctx->cores[i], set);
	for (size_t i = 0; result == 0 && i < ctx->core_count; i++)
		result = list_files(&walk, ctx->cores[i]);
	for (size_t i = 0;
	     result == 0 && i < ctx->core_count && is_wanted(&walk, OPEV_SOURCE_LIBPFM); i++)
		result = list_libpfm(&walk, ctx->cores[i]);
	/* A name that both have is listed as libpfm4's, which has a description. */
	for (size_t i = 0; i < ctx->core_count && is_wanted(&walk, OPEV_SOURCE_FILE); i++)
		for (size_t kind = 0; result == 0 && kind < CATALOG_KINDS; kind++)
			result = list_catalog(&walk, ctx->cores[i], &ctx->cores[i]->catalogs[kind]);
	if (result == 0)
		result = list_builtins(&walk);
	if (result == 0 && is_wanted(&walk, OPEV_SOURCE_SYSFS))
		result = list_aliases(&walk);
	if (result == 0 && is_wanted(&walk, OPEV_SOURCE_TRACEPOINT))
		result = list_tracepoints(&walk);
	ctx->walks--;
	arena_release(&walk.arena);
	return result;
}

/* Tables that are merged have one type, and their defaults add up. */
static bool add_masks(struct opev_ctx *ctx, const struct mask_set *set, struct opev_native *out)
{
	static const char *const types[] = { [MASK_MANDATORY] = "mandatory",
					     [MASK_EXCLUSIVE] = "exclusive",
					     [MASK_BITMASK] = "bitmask" };
	LIST_OF(struct opev_mask) masks = { 0 };

	for (size_t i = 0; i < set->count; i++) {
		const struct mask_table *const table = set->tables[i];
		const struct span chosen = span_of(table->default_mask ? table->default_mask : "");
		uint64_t value = 0;

		if (parse_number(chosen, 0, &value))
			out->default_mask.value |= value;
		LIST_FOR_EACH(struct mask, mask, &table->masks) {
			const struct opev_mask copy = { mask->value, mask->name,
							mask->description };

			if (mask->name && !out->default_mask.name &&
			    span_matches(chosen, mask->name))
				out->default_mask = copy;
			if (LIST_ADD(&ctx->arena, &masks, copy) < 0)
				return false;
		}
		if (!span_matches(span_of(table->item.name), "zero"))
			out->mask_type = types[table->type];
	}
	out->masks = masks.items;
	out->mask_count = masks.count;
	return true;
}

bool opev_find_native(struct opev_ctx *ctx, const char *name, struct opev_native *out)
{
	struct core *const core = ctx->cores[0];
	const struct def *def = defs_find(&core->defs, span_of(name), 0);
	struct mask_set set = { .count = 0 };

	if (!def)
		catalogs_find(core->catalogs, span_of(name), &def, &ctx->fault);
	if (!def || def->error || def->kind != DEF_NATIVE ||
	    (def->mask_tables && find_mask_tables(&core->defs, def, &set, &ctx->fault) < 0))
		return false;
	*out = (struct opev_native){ def->code, def->min_period, def->code_is_index,
				     .counters = def->notes.counters };
	return add_masks(ctx, &set, out);
}

enum opev_layer opev_find_definition(struct opev_ctx *ctx, const char *name,
				     enum opev_entry_kind *kind)
{
	ctx_load_sets(ctx);
	for (size_t i = 0; i < ctx->core_count; i++) {
		const struct defs *const defs = &ctx->cores[i]->defs;
		const struct def *def = defs_find(defs, span_of(name), 0);

		if (!def && name[0] == SET_SIGN)
			def = defs_find_set(defs, span_of(name));
		else if (!def && !strchr(name, '-') && !builtin_by_name(span_of(name)))
			catalogs_find(ctx->cores[i]->catalogs, span_of(name), &def, &ctx->fault);
		if (!def)
			continue;
		if (kind)
			*kind = kinds[def->kind];
		if (def->layer < ctx->sources.files.count)
			return OPEV_LAYER_FILE;
		return def->layer < defs->installed_layer ? OPEV_LAYER_EVENTS_DIR
							  : OPEV_LAYER_INSTALLED;
	}
	return OPEV_LAYER_NONE;
}

static int add_type(struct opev_ctx *ctx, const char *name)
{
	if (!name)
		return -ENOMEM;
	for (size_t i = 0; i < ctx->cpu_types.count; i++)
		if (strcmp(ctx->cpu_types.items[i], name) == 0)
			return 0;
	return LIST_ADD(&ctx->arena, &ctx->cpu_types, name);
}

/* A tree's folders are ARCH/CPU. */
static int add_folders(struct opev_ctx *ctx, const char *tree)
{
	int result = 0;

	for (const char *const *arch = folder_list(&ctx->arena, "%s", tree); arch && *arch; arch++)
		for (const char *const *cpu = folder_list(&ctx->arena, "%s/%s", tree, *arch);
		     result == 0 && cpu && *cpu; cpu++) {
			const char *const name = arena_printf(&ctx->arena, "%s/%s", *arch, *cpu);

			if (!name || tree_has_folder(tree, name))
				result = add_type(ctx, name);
		}
	return result;
}

const char *opev_ctx_cpu_type(struct opev_ctx *ctx, size_t index)
{
	if (!ctx->cpu_types.count) {
		int result = ctx->sources.user_tree ? add_folders(ctx, ctx->sources.user_tree) : 0;

		for (size_t i = 0;
		     result == 0 && !ctx->sources.user_tree && i < ctx->map.types.count; i++)
			result = add_type(ctx, ctx->map.types.items[i].name);
		if (result < 0)
			ctx->cpu_types.count = 0;
	}
	return index < ctx->cpu_types.count ? ctx->cpu_types.items[index] : NULL;
}

static int visit_code(struct opev_ctx *ctx, const char *spec, opev_code_fn *visit, void *user)
{
	struct libpfm_code code;

	if (!spec)
		return FAIL_NO_MEMORY(&ctx->fault);
	/* An event that needs a mask, or a mask that needs another, has no code of its own. */
	if (libpfm_encode(spec, &code))
		return 0;
	return visit(user, strstr(spec, "::") + 2, code.config[0], code.config[1]);
}

int opev_libpfm_table(struct opev_ctx *ctx, const char *pmu, opev_code_fn *visit, void *user)
{
	struct arena arena = { 0 };
	struct libpfm_table *table = NULL;
	int result = libpfm_read_table(&arena, pmu, &table);

	if (result == -ENOENT)
		fault_set(&ctx->fault, NOWHERE, "this build of libpfm4 has no table '%s'", pmu);
	else if (result < 0)
		fault_set(&ctx->fault, NOWHERE, "cannot use libpfm4: %s", strerror(-result));
	for (struct table_item *item = table ? table->events.first : NULL; item && result == 0;
	     item = item->next) {
		struct libpfm_event *const event = (struct libpfm_event *)item;
		const char *const name =
			libpfm_read_masks(&arena, event) == 0
				? arena_printf(&arena, "%s::%s", table->name, item->name)
				: NULL;

		result = visit_code(ctx, name, visit, user);
		for (size_t i = 0; result == 0 && i < event->masks.count; i++)
			result = visit_code(
				ctx,
				arena_printf(&arena, "%s:%s", name, event->masks.items[i].name),
				visit, user);
	}
	arena_release(&arena);
	return result;
}
