/* SPDX-License-Identifier: MIT */
/* The bits of the event at the bottom of a spec. */
#include "resolve/draft.h"

#include <inttypes.h>

static int put_code(struct resolver *resolver, const struct def *def, struct draft *draft)
{
	const int result = load_fields(resolver->ctx, draft->core, draft->pmu);
	const struct field *const field = find_field(draft->pmu, span_of("event"));

	if (result < 0)
		return result;
	if (field && def->code <= bits_largest(field->bits)) {
		bits_put(field->bits, draft->config, def->code);
		return 0;
	}
	if (field && (def->code & ~field_bits(draft->pmu, 0, false)))
		return FAIL(resolver->fault, ERANGE, def->text_place,
			    "%#" PRIx64
			    " is too wide for the event field of %s, and has bits that no "
			    "other field covers",
			    def->code, draft->core->type.name);
	draft->config[0] = def->code;
	draft->native.register_modes = register_modes(draft->pmu, draft->config);
	return 0;
}

/* Vendors give events on fixed counters a made-up code, which not every driver takes. */
static void replace_placeholder(struct resolver *resolver, struct draft *draft)
{
	if (draft->pmu != draft->core->pmu || !draft->core->defs.placeholders.count)
		return;

	const struct field *const event = find_field(draft->pmu, span_of("event"));
	const struct field *const umask = find_field(draft->pmu, span_of("umask"));
	const uint64_t bits = (event ? event->bits.mask : 0) | (umask ? umask->bits.mask : 0);

	LIST_FOR_EACH(struct mapping, placeholder, &draft->core->defs.placeholders)
		if ((draft->config[0] & bits) == placeholder->code) {
			draft->config[0] = (draft->config[0] & ~bits) | placeholder->config;
			TRACE(resolver, placeholder->place,
			      "%#" PRIx64 " is a placeholder for %#" PRIx64, placeholder->code,
			      placeholder->config);
			return;
		}
}

/* Some drivers have other names for the bits that a vendor's list calls the unit mask. */
static bool put_mask_elsewhere(const struct setting *setting, struct draft *draft)
{
	if (is_on_core(draft) || strcmp(setting->field, "umask") != 0 ||
	    find_field(draft->pmu, span_of(setting->field)))
		return false;
	LIST_FOR_EACH(struct pmu_traits, traits, &draft->core->defs.pmus) {
		const struct bits bits = traits->mask_bits;
		uint64_t placed[CONFIG_WORDS] = { 0 };

		if (!bits.mask || setting->value > bits_largest(bits) ||
		    !patterns_match(traits->name, draft->pmu->name))
			continue;
		bits_put(bits, placed, setting->value);
		if (placed[bits.word] & ~field_bits(draft->pmu, bits.word, false))
			return false;
		draft->config[bits.word] |= placed[bits.word];
		return true;
	}
	return false;
}

static int put_own_fields(struct resolver *resolver, const struct def *def, struct draft *draft)
{
	int result = 0;

	LIST_FOR_EACH(struct setting, setting, &def->changes.fields)
		if (result == 0 && !put_mask_elsewhere(setting, draft))
			result = put_field(resolver, span_of(setting->field), setting->value,
					   setting->place, draft);
	return result;
}

static void trace_notes(struct resolver *resolver, const struct def *def)
{
	const struct notes *const notes = &def->notes;

	if (notes->counters)
		TRACE(resolver, def->place, "the counters that can count it are: %s",
		      notes->counters);
	if (notes->is_alone)
		TRACE(resolver, def->place,
		      "it must be taken alone: no other event of its kind can count with it");
	if (notes->errata)
		TRACE(resolver, def->place, "the vendor's errata apply to it: %s", notes->errata);
	if (notes->is_deprecated)
		TRACE(resolver, def->place, "the vendor has deprecated this name");
}

static int resolve_native_def(struct resolver *resolver, const struct def *def, struct words *words,
			      struct draft *draft)
{
	const char *const refusal = draft->core->defs.core.refusal;
	int result = 0;

	use_core_pmu(draft);
	draft->native.name = def->item.name;
	draft->native.def = def;
	if (def->pmu)
		result = choose_pmu(resolver, span_of(def->pmu), def->place, draft);
	else if (refusal)
		return FAIL_ABOUT(resolver->fault, span_of(def->item.name), ENOTSUP, def->place,
				  "%s cannot be encoded: %s", def->item.name, refusal);
	if (result < 0)
		return result == -ENOENT ? -ENOLINK : result;
	result = put_code(resolver, def, draft);
	if (result == 0 && def->mask_tables)
		result = apply_table_mask(resolver, def, words, draft);
	if (result == 0)
		result = put_own_fields(resolver, def, draft);
	if (result < 0)
		return result;
	TRACE(resolver, def->place, "%s is the native event %#" PRIx64, def->item.name,
	      draft->config[0]);
	trace_notes(resolver, def);
	if (def->notes.errata)
		draft->about.approximation =
			KEEP_PRINTF(resolver, "the vendor's errata apply to %s: %s", def->item.name,
				    def->notes.errata);
	if (!def->literal)
		replace_placeholder(resolver, draft);
	return 0;
}

/* The kernel takes a raw code whole, and drops without a word what it does not know. */
static int resolve_raw(struct resolver *resolver, uint64_t code, struct draft *draft)
{
	use_core_pmu(draft);
	draft->config[0] = code;
	TRACE(resolver, NOWHERE, "a raw code, %#" PRIx64, code);
	if (load_fields(resolver->ctx, draft->core, draft->pmu) < 0)
		return -EIO;

	const uint64_t known = field_bits(draft->pmu, 0, false);

	draft->native.register_modes = register_modes(draft->pmu, draft->config);
	if (find_field(draft->pmu, span_of("event")) && (code & ~known))
		WARN(resolver, resolver->place,
		     "bits %#" PRIx64 " of r%" PRIx64
		     " are in no field of %s; the kernel may drop them",
		     code & ~known, code, draft->core->type.name);
	return 0;
}

static int resolve_bare_alias(struct resolver *resolver, const struct alias *alias,
			      struct draft *draft)
{
	const struct span stem = pmu_stem(alias->pmu);
	const struct span pmu = alias->pmu->is_core ? span_of(alias->pmu->name) : stem;

	for (const struct alias *other = (const struct alias *)alias->item.next_alike;
	     other && !alias->pmu->is_core; other = (const struct alias *)other->item.next_alike) {
		const struct span other_stem = pmu_stem(other->pmu);

		if (other->pmu->is_core || (other_stem.length == stem.length &&
					    memcmp(other_stem.start, stem.start, stem.length) == 0))
			continue;
		fault_set(resolver->fault, resolver->place, "more than one PMU has an event '%s'",
			  alias->item.name);
		fault_hint(resolver->fault, "write %.*s/%s/ or %.*s/%s/", SPAN_ARGS(stem),
			   alias->item.name, SPAN_ARGS(other_stem), alias->item.name);
		return -EINVAL;
	}

	const int result = choose_pmu(resolver, pmu, resolver->place, draft);

	return result < 0 ? result : apply_alias(resolver, alias, NULL, draft);
}

static int resolve_target(struct resolver *resolver, const struct match *match, struct words *words,
			  struct draft *draft)
{
	switch (match->target) {
	case TARGET_DEF:
		return resolve_native_def(resolver, match->def, words, draft);
	case TARGET_BUILTIN:
		draft->attr.type = match->builtin->type;
		draft->config[0] = match->builtin->config;
		draft->about.description = match->builtin->description;
		draft->pmu = draft->attr.type == PERF_TYPE_SOFTWARE ? NULL : draft->core->pmu;
		draft->about.source = draft->pmu ? OPEV_SOURCE_GENERIC : OPEV_SOURCE_SOFTWARE;
		TRACE(resolver, NOWHERE, "%s is one of the kernel's %s events",
		      match->builtin->name, draft->pmu ? "generic" : "software");
		return draft->pmu ? bypass_generic(resolver, match->builtin, draft) : 0;
	case TARGET_RAW:
		draft->about.source = OPEV_SOURCE_RAW;
		return resolve_raw(resolver, match->code, draft);
	case TARGET_LIBPFM:
		draft->about.source = OPEV_SOURCE_LIBPFM;
		return resolve_libpfm_event(resolver, match->libpfm, words, draft);
	case TARGET_ALIAS:
		draft->about.source = OPEV_SOURCE_SYSFS;
		return resolve_bare_alias(resolver, match->alias, draft);
	case TARGET_TRACEPOINT:
		draft->about.source = OPEV_SOURCE_TRACEPOINT;
		draft->attr.type = PERF_TYPE_TRACEPOINT;
		draft->config[0] = match->code;
		draft->native.name = keep_span(resolver, match->name);
		draft->native.system = keep_span(resolver, spec_head(match->name));
		TRACE(resolver, NOWHERE, "%.*s is tracepoint %" PRIu64, SPAN_ARGS(match->name),
		      match->code);
		return 0;
	}
	return -EINVAL;
}

int resolve_native(struct resolver *resolver, const struct match *match, struct words *words,
		   struct draft *draft)
{
	const int result = resolve_target(resolver, match, words, draft);

	memcpy(draft->native.config, draft->config, sizeof(draft->native.config));
	draft->native.source = draft->about.source;
	return result;
}
