/* SPDX-License-Identifier: MIT */
#include "host/pmu.h"

static const struct field word_fields[CONFIG_WORDS] = {
	{ .name = "config", .bits = { 0, UINT64_MAX } },
	{ .name = "config1", .bits = { 1, UINT64_MAX } },
	{ .name = "config2", .bits = { 2, UINT64_MAX } },
};

uint64_t field_bits(const struct pmu *pmu, unsigned word, bool roles_only)
{
	uint64_t mask = 0;

	LIST_FOR_EACH(struct field, field, &pmu->fields)
		if (field->bits.word == word && (field->role != ROLE_NONE || !roles_only))
			mask |= field->bits.mask;
	return mask;
}

unsigned register_modes(const struct pmu *pmu, const uint64_t config[CONFIG_WORDS])
{
	unsigned modes = 0;

	LIST_FOR_EACH(struct field, field, &pmu->fields)
		if (bits_get(field->bits, config))
			modes |= field->role == ROLE_USER     ? OPEV_MODE_USER
				 : field->role == ROLE_KERNEL ? OPEV_MODE_KERNEL
							      : 0;
	return modes;
}

int load_fields(struct opev_ctx *ctx, const struct core *core, struct pmu *pmu)
{
	if (!pmu || pmu->has_fields)
		return 0;
	pmu->fields.count = 0;
	if (pmu->in_sysfs && sysfs_read_fields(&ctx->sysfs, pmu) < 0)
		return FAIL(&ctx->fault, EIO, NOWHERE, "cannot read %s/%s/format: %s",
			    ctx->sysfs.devices, pmu->name, strerror(errno));

	const struct pmu from_kernel = *pmu;

	for (size_t i = 0; pmu == core->pmu && i < core->defs.fields.count; i++) {
		const struct field *const field = &core->defs.fields.items[i];
		size_t same = 0;

		while (same < pmu->fields.count &&
		       !span_matches(span_of(field->name), pmu->fields.items[same].name))
			same++;
		if (same < pmu->fields.count) {
			if (!pmu->fields.items[same].aliases)
				pmu->fields.items[same].aliases = field->aliases;
			pmu->fields.items[same].is_selector |= field->is_selector;
			continue;
		}
		/* The kernel would drop, in silence, bits that none of its own fields covers. */
		if (from_kernel.fields.count && field->role == ROLE_NONE &&
		    (field->bits.mask & ~field_bits(&from_kernel, field->bits.word, false)))
			continue;
		if (LIST_ADD(&ctx->arena, &pmu->fields, *field) < 0)
			return FAIL_NO_MEMORY(&ctx->fault);
	}
	for (size_t i = 0; i < pmu->fields.count; i++)
		pmu->fields.items[i].name_length = strlen(pmu->fields.items[i].name);
	pmu->has_fields = true;
	return 0;
}

/* Much of the time of resolving goes here, hence the quick tests before the right one. */
const struct field *find_field(const struct pmu *pmu, struct span name)
{
	if (!pmu || !name.length)
		return NULL;

	const int initial = *name.start | ' '; /* in either case */

	LIST_FOR_EACH(struct field, field, &pmu->fields)
		if (field->name_length == name.length && initial == (*field->name | ' ') &&
		    (memcmp(name.start, field->name, name.length) == 0 ||
		     span_matches(name, field->name)))
			return field;
	LIST_FOR_EACH(struct field, field, &pmu->fields)
		if (list_has(field->aliases, name))
			return field;
	for (size_t i = 0; i < CONFIG_WORDS; i++)
		if (span_matches(name, word_fields[i].name))
			return &word_fields[i];
	return NULL;
}

/* Fields may overlap. The widest go first, so that pmc=1,event=0x1e keeps its counter. */
void sort_params(const struct pmu *pmu, struct parts *params)
{
	int widths[MAX_SPEC_PARTS];

	for (size_t i = 0; i < params->count; i++) {
		const struct part param = params->items[i];
		const struct field *const field = find_field(pmu, param.name);
		const int width = field ? __builtin_popcountll(field->bits.mask) : 0;
		size_t at = i;

		for (; at > 0 && widths[at - 1] < width; at--) {
			params->items[at] = params->items[at - 1];
			widths[at] = widths[at - 1];
		}
		params->items[at] = param;
		widths[at] = width;
	}
}

static bool read_params(struct opev_ctx *ctx, struct core *core, const char *text,
			uint64_t config[CONFIG_WORDS])
{
	uint64_t built[CONFIG_WORDS] = { 0 }, value;
	struct parts params;
	struct fault ignored;

	if (load_fields(ctx, core, core->pmu) < 0 ||
	    params_split(span_of(text), NOWHERE, &params, &ignored) < 0)
		return false;
	sort_params(core->pmu, &params);
	for (size_t i = 0; i < params.count; i++) {
		const struct field *const field = find_field(core->pmu, params.items[i].name);

		if (!field || !part_number(&params.items[i], &value))
			return false;
		bits_put(field->bits, built, value);
	}
	memcpy(config, built, sizeof(built));
	return true;
}

const struct alias *find_alias(struct opev_ctx *ctx, const struct pmu *pmu, struct span name)
{
	const struct table *const aliases = pmu->in_sysfs ? sysfs_aliases(&ctx->sysfs) : NULL;
	const struct alias *alias = aliases ? table_find(aliases, name) : NULL;

	while (alias && alias->pmu != pmu)
		alias = (const struct alias *)alias->item.next_alike;
	return alias;
}

bool find_kernel_generic_code(struct opev_ctx *ctx, struct core *core, struct arena *arena,
			      const struct builtin *generic, uint64_t config[CONFIG_WORDS],
			      struct place *from)
{
	const struct alias *alias = find_alias(ctx, core->pmu, span_of(generic->name));
	struct alias_details details;
	struct fault ignored;

	/* A short name such as branch-misses may belong to another generic event first. */
	if (!alias && generic->other_name &&
	    builtin_by_name(span_of(generic->other_name)) == generic)
		alias = find_alias(ctx, core->pmu, span_of(generic->other_name));
	if (!alias || sysfs_read_alias(&ctx->sysfs, alias, arena, &details, &ignored) < 0)
		return false;
	*from = (struct place){ .file = details.path };
	return read_params(ctx, core, details.params, config);
}

const struct mapping *find_generic_line(const struct core *core, const struct builtin *generic)
{
	LIST_FOR_EACH(struct mapping, mapping, &core->defs.generics)
		if (builtin_by_name(span_of(mapping->name)) == generic)
			return mapping;
	return NULL;
}

bool find_generic_code(struct opev_ctx *ctx, struct core *core, struct arena *arena,
		       const struct builtin *generic, uint64_t config[CONFIG_WORDS],
		       struct place *from)
{
	if (find_kernel_generic_code(ctx, core, arena, generic, config, from))
		return true;

	const struct mapping *const mapping = find_generic_line(core, generic);

	if (!mapping)
		return false;
	memset(config, 0, CONFIG_WORDS * sizeof(*config));
	config[0] = mapping->config;
	*from = mapping->place;
	return true;
}

uint64_t listed_codes(struct opev_ctx *ctx, struct core *core, const struct field *field)
{
	if (core->has_listed_codes)
		return core->listed_codes;

	struct arena arena = { 0 };
	const char *const folder =
		arena_printf(&arena, "%s/%s/events", ctx->sysfs.devices, core->pmu->name);

	for (const char **name = folder ? folder_list(&arena, "%s", folder) : NULL; name && *name;
	     name++) {
		const char *const params = file_read_value(&arena, "%s/%s", folder, *name);
		uint64_t config[CONFIG_WORDS];

		if (params && read_params(ctx, core, params, config) &&
		    bits_get(field->bits, config) < MAX_LISTED_CODES)
			core->listed_codes |= UINT64_C(1) << bits_get(field->bits, config);
	}
	arena_release(&arena);
	core->has_listed_codes = true;
	return core->listed_codes;
}
