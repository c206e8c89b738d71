/* SPDX-License-Identifier: MIT */
#include "inspect/names.h"

#include <inttypes.h>
#include <limits.h>

struct search {
	struct opev_ctx *ctx;
	struct core *core;
	struct pmu *pmu;
	struct names *names;
	unsigned nearest_cost;
	/* EVENT:MASK:MASK..., as far as the event in hand has got, and the bits that it sets. */
	const char *partial;
	uint64_t partial_bits;
	const char *combination; /* the first such name that came to the wanted bits */
};

struct encoding {
	uint64_t config[CONFIG_WORDS];
	unsigned modes;
	bool is_generic;
};

/* Whether `spec` is one plain counter on the PMU that is searched. */
static bool encode(const struct search *search, const char *spec, struct encoding *encoding)
{
	struct opev_plan *plan;
	bool found = false;

	if (!spec || opev_resolve(search->ctx, spec, &plan) < 0)
		return false;

	const struct opev_event *const event = &plan->events.items[0];

	for (size_t i = 0; !event->formula && !found && i < event->terms.items[0].counters.count;
	     i++) {
		const struct opev_term *const term = &event->terms.items[0];
		const struct opev_counter *const counter = &term->counters.items[i];

		found = counter->pmu == search->pmu &&
			(search->pmu || counter->attr.type == search->names->type) &&
			counter_native_config(counter, encoding->config);
		encoding->modes = term->modes;
		encoding->is_generic = counter_generic(counter);
	}
	opev_plan_free(plan);
	return found;
}

static bool has_bits(const struct search *search, const struct encoding *encoding)
{
	return memcmp(encoding->config, search->names->config, sizeof(encoding->config)) == 0 &&
	       (encoding->modes == OPEV_MODE_ALL || encoding->modes == search->names->modes);
}

static bool gives_bits(const struct search *search, const char *spec)
{
	struct encoding encoding;

	return encode(search, spec, &encoding) && has_bits(search, &encoding);
}

static int add_exact(struct names *names, const char *name)
{
	if (table_find(&names->exact, span_of(name)))
		return 0;

	struct table_item *const item = arena_alloc(names->arena, sizeof(*item));

	if (!item || !(item->name = arena_strdup(names->arena, name)))
		return -ENOMEM;
	return table_add(&names->exact, names->arena, item);
}

/* The narrowest field that holds the lowest bit in which the two differ. */
static const struct field *differing_field(const struct pmu *pmu, const uint64_t *left,
					   const uint64_t *right)
{
	const struct field *best = NULL;
	unsigned word = 0;

	while (word < CONFIG_WORDS - 1 && left[word] == right[word])
		word++;

	const uint64_t difference = left[word] ^ right[word];

	if (word > 0)
		return find_field(pmu, span_of(config_word_names[word]));
	LIST_FOR_EACH(struct field, field, &pmu->fields)
		if (field->bits.word == word && (field->bits.mask & difference & -difference) &&
		    (!best || bits_largest(field->bits) < bits_largest(best->bits)))
			best = field;
	return best;
}

/* Appends modifiers that turn `config` into the wanted bits. Returns a cost, or UINT_MAX. */
static unsigned add_modifiers(const struct search *search, uint64_t config[CONFIG_WORDS],
			      struct arena *arena, const char **spec)
{
	enum { COST_OF_ADDING = 2, COST_OF_CHANGING = 3, COST_OF_MASK = 8 };
	const uint64_t *const wanted = search->names->config;
	unsigned cost = 0;

	while (*spec && memcmp(config, wanted, CONFIG_WORDS * sizeof(*config)) != 0) {
		const struct field *const field = differing_field(search->pmu, config, wanted);

		/* Another event code is another event, not a variant. */
		if (!field || field->is_selector || strcmp(field->name, "event") == 0)
			return UINT_MAX;

		const uint64_t value = bits_get(field->bits, wanted);
		const bool is_mask = strcmp(field->name, "umask") == 0;

		cost += bits_get(field->bits, config) ? COST_OF_CHANGING : COST_OF_ADDING;
		cost += is_mask ? COST_OF_MASK : 0;
		bits_put(field->bits, config, value);
		*spec = arena_printf(
			arena, is_mask || field->bits.word ? "%s:%s=%#" PRIx64 : "%s:%s=%" PRIu64,
			*spec, field->name, value);
	}
	return *spec ? cost : UINT_MAX;
}

/* A rule may set a field that the code has clear, unless the spec says otherwise. */
static const char *hold_rules_off(const struct search *search, struct arena *arena,
				  const char *spec)
{
	LIST_FOR_EACH(struct rule, rule, &search->core->defs.rules)
		LIST_FOR_EACH(struct setting, setting, &rule->set) {
			const struct field *const field =
				find_field(search->pmu, span_of(setting->field));

			if (spec && field && !bits_get(field->bits, search->names->config))
				spec = arena_printf(arena, "%s:%s=0", spec, field->name);
		}
	return spec;
}

/* Tries the name with each suffix rule, and with the modifiers that it lacks. */
static int try_variants(struct search *search, const struct opev_entry *entry,
			struct encoding *encoding, struct arena *scratch)
{
	struct names *const names = search->names;
	const char *spec = entry->name;
	const unsigned cost = add_modifiers(search, encoding->config, scratch, &spec);

	if (cost == UINT_MAX)
		return 0;
	LIST_FOR_EACH(struct def, suffix, &search->core->defs.suffixes) {
		const char *const variant =
			arena_printf(scratch, "%s%s", entry->name, suffix->item.name);

		if (!names->natives_only && suffix->changes.fields.count &&
		    gives_bits(search, variant) && add_exact(names, variant) < 0)
			return -ENOMEM;
	}

	/* NAME:MASK says more than NAME with its default mask, unless the mask is then replaced. */
	const unsigned rank =
		2 * cost + ((entry->kind == OPEV_ENTRY_MASK) == (strstr(spec, ":umask=") != NULL));

	if (rank >= search->nearest_cost || entry->kind == OPEV_ENTRY_PSEUDO)
		return 0;
	if (!gives_bits(search, spec) &&
	    !gives_bits(search, spec = hold_rules_off(search, scratch, spec)))
		return 0;
	search->nearest_cost = rank;
	names->nearest = arena_strdup(names->arena, spec);
	return names->nearest ? 0 : -ENOMEM;
}

/* A mask that no name has may be several of libpfm4's together. */
static void combine_masks(struct search *search, const struct opev_entry *entry,
			  const struct encoding *encoding)
{
	const struct field *const umask = find_field(search->pmu, span_of("umask"));
	const uint64_t wanted = search->names->config[0], bits = encoding->config[0];
	const char *const mask = strchr(entry->name, ':');

	if (!umask || !mask || search->combination || ((bits ^ wanted) & ~umask->bits.mask) ||
	    (bits & ~wanted) || !(bits & ~search->partial_bits))
		return;
	search->partial =
		search->partial ? arena_printf(search->names->arena, "%s%s", search->partial, mask)
				: arena_strdup(search->names->arena, entry->name);
	search->partial_bits |= bits;
	if (search->partial_bits == wanted && gives_bits(search, search->partial))
		search->combination = search->partial;
}

static int add_found(struct search *search, const struct opev_entry *entry)
{
	struct names *const names = search->names;
	const bool is_vendors =
		entry->file && entry->file == search->core->catalogs[CATALOG_CORE].path;

	/* Some lists also name an event that needs config1 without one. It counts nothing so. */
	if (is_vendors && names->other_config1.count && !names->config[1])
		return 0;
	if (is_vendors && !names->exact.first && search->combination &&
	    add_exact(names, search->combination) < 0)
		return -ENOMEM;
	return add_exact(names, entry->name);
}

static int try_entry(void *user, const struct opev_entry *entry)
{
	struct search *const search = user;
	struct names *const names = search->names;
	const bool is_native =
		entry->kind != OPEV_ENTRY_PSEUDO && entry->kind != OPEV_ENTRY_STATE &&
		(entry->source == OPEV_SOURCE_FILE || entry->source == OPEV_SOURCE_LIBPFM);
	struct encoding encoding;

	if (entry->kind != OPEV_ENTRY_MASK) {
		search->partial = NULL;
		search->partial_bits = 0;
	}
	if (entry->kind == OPEV_ENTRY_FORMULA || entry->kind == OPEV_ENTRY_SUFFIX ||
	    (names->natives_only && !is_native) || !encode(search, entry->name, &encoding))
		return 0;
	if (has_bits(search, &encoding))
		return add_found(search, entry);
	if (!search->pmu || encoding.is_generic || encoding.modes != OPEV_MODE_ALL)
		return 0;
	if (entry->source == OPEV_SOURCE_LIBPFM)
		combine_masks(search, entry, &encoding);
	if (encoding.config[0] == names->config[0] && encoding.config[1] != names->config[1]) {
		const char *const name = arena_strdup(names->arena, entry->name);

		if (!name || LIST_ADD(names->arena, &names->other_config1, name) < 0)
			return -ENOMEM;
	}

	struct arena scratch = { 0 };
	const int result = try_variants(search, entry, &encoding, &scratch);

	arena_release(&scratch);
	return result;
}

int find_names(struct opev_ctx *ctx, struct core *core, struct pmu *pmu, struct names *names)
{
	struct search search = {
		.ctx = ctx, .core = core, .pmu = pmu, .names = names, .nearest_cost = UINT_MAX
	};
	const bool is_tracepoint = !pmu && names->type == PERF_TYPE_TRACEPOINT;
	int result = load_fields(ctx, core, pmu);

	if (result == 0)
		result = opev_list(ctx,
				   is_tracepoint ? ~0U : ~OPEV_SOURCE_BIT(OPEV_SOURCE_TRACEPOINT),
				   try_entry, &search);
	if (result == 0 && !names->exact.first && search.combination)
		result = add_exact(names, search.combination);
	return result == -ENOMEM ? FAIL_NO_MEMORY(&ctx->fault) : result;
}
