/* SPDX-License-Identifier: MIT */
#include "resolve/resolve.h"

#include "resolve/fields.h"
#include "resolve/libpfm_event.h"
#include "resolve/modifiers.h"
#include "resolve/native.h"
#include "resolve/probe.h"
#include "resolve/terms.h"
#include "resolve/unknown.h"
#include "resolve/vendor.h"

#include <inttypes.h>
#include <stdio.h>

static int apply_changes(struct resolver *resolver, const struct def *def, struct draft *draft)
{
	const struct changes *const changes = &def->changes;
	/* A suffix rule is not at fault for being put on the wrong event. */
	const bool blames_use = def->kind == DEF_SUFFIX && !resolver->trace.report;
	int result = 0;

	for (size_t i = 0; def->kind != DEF_NATIVE && result == 0 && i < changes->fields.count;
	     i++) {
		const struct setting *const setting = &changes->fields.items[i];

		result = set_field(resolver, span_of(setting->field), setting->value,
				   blames_use ? resolver->place : setting->place, draft);
	}
	if (result == 0 && changes->modes)
		result = narrow_modes(resolver, changes->modes,
				      blames_use ? resolver->place : def->place, draft);
	if (result == 0 && changes->filter)
		result = add_filter(resolver, span_of(changes->filter),
				    blames_use ? resolver->place : def->place, draft);
	if (changes->pinned != UNSET)
		draft->attr.pinned = changes->pinned != 0;
	if (changes->exclusive != UNSET)
		draft->attr.exclusive = changes->exclusive != 0;
	if (changes->precise != UNSET)
		set_precision(draft, (uint64_t)changes->precise);
	if (changes->scale > 0)
		draft->scale *= changes->scale;
	if (changes->unit)
		draft->about.unit = changes->unit;
	if (def->min_period)
		draft->about.min_period = def->min_period;
	return result;
}

static int resolve_name(struct resolver *resolver, const char *text, unsigned layer,
			struct libpfm_table *first, struct draft *draft);

static int resolve_base(struct resolver *resolver, const struct def *def, struct draft *draft)
{
	const struct place outer = resolver->place;
	const char *const base =
		def->pmu ? arena_printf(resolver->arena, "%s/%s/", def->pmu, def->text) : def->text;
	int result = base ? chain_enter(&resolver->chain, def, resolver->fault)
			  : FAIL_NO_MEMORY(resolver->fault);

	if (result < 0)
		return result;
	TRACE(resolver, def->place, "%s is a pseudo event on %s", def->item.name, base);
	resolver->place = def->text_place;
	result = resolve_text(resolver, draft->core, base, draft);
	resolver->place = outer;
	resolver->chain.depth--;
	draft->about.label = NULL;
	draft->names_its_pmu &= !def->cpus;
	return result == -ENOENT ? -ENOLINK : result;
}

/* The line's number is no code, but a lower layer may know the name. */
static int resolve_indexed(struct resolver *resolver, const struct def *def, struct draft *draft)
{
	TRACE(resolver, def->place, "%s has a group index here, so its code is found by name",
	      def->item.name);

	const int result = resolve_name(resolver, def->item.name, def->layer + 1, NULL, draft);

	if (result != -ENOENT)
		return result;
	fault_set(resolver->fault, def->place,
		  "%s has a group index here, not a code, and no table for %s has its code",
		  def->item.name, draft->core->type.name);
	fault_hint(resolver->fault, "define it in an event file, with its code in event:");
	return fault_about(resolver->fault, span_of(def->item.name), ENOLINK);
}

static int resolve_def_match(struct resolver *resolver, const struct match *match,
			     struct words *words, struct draft *draft)
{
	const struct def *const def = match->def;
	int result = 0;

	if (def->error)
		return refuse_bad_line(resolver, def);
	if (def->kind == DEF_FORMULA) {
		TRACE(resolver, def->place, "%s is the formula %s", def->item.name, def->text);
		draft->formula = def;
	} else if (def->kind == DEF_PSEUDO) {
		result = resolve_base(resolver, def, draft);
	} else if (def->code_is_index) {
		result = resolve_indexed(resolver, def, draft);
	} else {
		result = resolve_native(resolver, match, words, draft);
	}
	if (result < 0)
		return result;
	if (def->approximation) {
		TRACE(resolver, def->place, "%s is approximate: %s", def->item.name,
		      def->approximation);
		draft->about.approximation = def->approximation;
	}
	draft->about.is_portable = def->is_portable;
	draft->about.source = OPEV_SOURCE_FILE;
	draft->about.is_pseudo |= def->kind != DEF_NATIVE;
	if (*def->description && (def->kind != DEF_NATIVE || !*draft->about.description))
		draft->about.description = def->description;
	return apply_changes(resolver, def, draft);
}

int resolve_def(struct resolver *resolver, const struct def *def, struct draft *draft)
{
	const struct match match = { .target = TARGET_DEF, .def = def };
	struct words words;

	read_words(resolver, span_of(""), &words);
	return resolve_def_match(resolver, &match, &words, draft);
}

/* In inst_retired:any_p:1:0 the name took in OProfile's MASK, unless three numbers follow. */
static bool name_holds_mask(const struct match *match, const struct words *words)
{
	return spec_head(match->name).length < match->name.length &&
	       !(words->all.count >= 3 && is_digit(words->all.items[2].text.start[0]));
}

/* A file outranks libpfm4 however the event was spelled: behind a prefix, or in another order. */
static int prefer_file(struct resolver *resolver, unsigned layer, struct draft *draft)
{
	const struct def *def =
		defs_find(&draft->core->defs, span_of(libpfm_event_name(&draft->native)), layer);
	const bool names_its_pmu = draft->names_its_pmu;

	if (draft->native.libpfm->table != draft->core->libpfm)
		return 0;

	int result = def ? 0 : find_correction(resolver, draft, &def);

	if (result < 0 || !def)
		return result;
	for (size_t i = 0; i < resolver->chain.depth; i++)
		if (resolver->chain.defs[i] == def)
			return 0;
	draft_start(draft, draft->core);
	result = resolve_def(resolver, def, draft);
	draft->names_its_pmu = names_its_pmu;
	return result;
}

static int resolve_name(struct resolver *resolver, const char *text, unsigned layer,
			struct libpfm_table *first, struct draft *draft)
{
	struct match match;
	struct words words;
	int result = match_name(resolver, draft->core, text, layer, first, &match);

	if (result < 0 || (result = read_words(resolver, match_tail(&match), &words)) < 0)
		return result;
	words.has_mask = name_holds_mask(&match, &words);
	words.is_named = match.target == TARGET_DEF || match.target == TARGET_LIBPFM ||
			 match.target == TARGET_ALIAS || match.suffix_count;
	result = match.target == TARGET_DEF ? resolve_def_match(resolver, &match, &words, draft)
					    : resolve_native(resolver, &match, &words, draft);
	if (result == 0 && match.target == TARGET_LIBPFM)
		result = prefer_file(resolver, layer, draft);
	for (size_t i = 0; result == 0 && i < match.suffix_count; i++) {
		const struct def *const suffix = match.suffixes[i];

		TRACE(resolver, suffix->place, "the suffix rule %s applies", suffix->item.name);
		draft->about.is_pseudo = true;
		result = suffix->error ? refuse_bad_line(resolver, suffix)
				       : apply_changes(resolver, suffix, draft);
	}
	if (result == 0)
		result = apply_modifiers(resolver, &words, draft);
	/* EVENT.MASK may be a whole name elsewhere. */
	if (result < 0 && words.all.count && words.all.items[0].separator == '.' &&
	    !is_taken(&words, 0))
		hint_other_cpus(resolver, draft->core, text);
	return result;
}

/* libpfm4's pmu::EVENT. */
static int resolve_prefixed(struct resolver *resolver, const struct spec *spec, struct draft *draft)
{
	struct opev_ctx *const ctx = resolver->ctx;
	const char *const text = spec->head.start;
	char prefix[MAX_NAME_BYTES + 1];

	snprintf(prefix, sizeof(prefix), "%.*s", SPAN_ARGS(spec->prefix));

	const struct cpu_type *const named = cpu_map_find(&ctx->map, prefix);
	const struct cpu_type *const type = core_extra_table(draft->core, prefix) ? NULL : named;
	struct libpfm_table *table = NULL;
	struct core *core = draft->core;
	int result = 0;

	if (!type) {
		result = find_other_table(resolver, prefix, &table);
		/* A table that stands for a type of CPU may be empty on another: files fill in. */
		if (result == 0 && !table_find(&table->events, spec->head) &&
		    !(named && defs_find(&core->defs, spec->head, 0)))
			return FAIL(resolver->fault, ENOENT, resolver->place,
				    "libpfm4's %s table has no event '%.255s'", prefix, text);
	} else if (!cpu_type_has_name(&core->type, prefix)) {
		for (size_t i = 0; i < ctx->core_count; i++)
			if (cpu_type_has_name(&ctx->cores[i]->type, prefix))
				return FAIL(resolver->fault, ENOENT, resolver->place,
					    "%s is another kind of core", prefix);
		result = core_for_guest(ctx, type, &core);
	}
	if (result < 0)
		return result;
	draft_start(draft, core);
	draft->names_its_pmu = type != NULL;
	return resolve_name(resolver, text, 0, type ? core_libpfm(ctx, core) : table, draft);
}

static int resolve_span(struct resolver *resolver, struct span text, struct draft *draft)
{
	const char *const copy = arena_strndup(resolver->arena, text.start, text.length);

	return copy ? resolve_text(resolver, draft->core, copy, draft)
		    : FAIL_NO_MEMORY(resolver->fault);
}

/* A term that is no field names the event: an alias, a raw code, or any event of the core. */
static int resolve_event_term(struct resolver *resolver, struct span name,
			      const struct parts *terms, struct draft *draft)
{
	struct pmu *const pmu = draft->pmu;
	const struct alias *const alias = find_alias(resolver->ctx, pmu, name);

	if (alias)
		return apply_alias(resolver, alias, terms, draft);
	if (!pmu->is_core) {
		if (name.length && name.start[0] == 'r' &&
		    parse_number(span_from(name, 1), 16, &draft->config[0]))
			return 0;
		return refuse_term(resolver, name, pmu);
	}

	const int result = resolve_span(resolver, name, draft);

	if (result == 0 && draft->pmu != pmu && !draft->formula)
		return refuse_term(resolver, name, pmu);
	return result;
}

/* pmu/terms/ */
static int resolve_on_pmu(struct resolver *resolver, struct span pmu, struct parts *terms,
			  struct draft *draft)
{
	if (terms->count == 0 && draft->pmu->is_core)
		return FAIL(resolver->fault, EINVAL, resolver->place, "'%.*s//' names no event",
			    SPAN_ARGS(pmu));

	int result = load_fields(resolver->ctx, draft->core, draft->pmu);

	sort_terms(draft->pmu, terms);

	const struct part *const event = find_event_term(draft->pmu, terms);

	if (result == 0 && event)
		result = resolve_event_term(resolver, event->name, terms, draft);
	if (event && !draft->about.is_pseudo)
		memcpy(draft->native.config, draft->config, sizeof(draft->config));
	for (size_t i = 0; result == 0 && i < terms->count; i++)
		if (&terms->items[i] != event)
			result = apply_term(resolver, &terms->items[i], event != NULL, draft);
	if (result < 0)
		return result;
	if (!event) {
		memcpy(draft->native.config, draft->config, sizeof(draft->config));
		draft->native.register_modes = register_modes(draft->pmu, draft->config);
	}
	draft->about.source = OPEV_SOURCE_SYSFS;
	draft->names_its_pmu = true;
	TRACE(resolver, NOWHERE, "the terms make config %#" PRIx64 " on the PMU %.*s",
	      draft->config[0], SPAN_ARGS(pmu));
	return 0;
}

/* perf's event/terms/, for a head that is no PMU. If it is no event either, that failure stands. */
static int resolve_event_with_terms(struct resolver *resolver, struct span head,
				    const struct parts *terms, struct draft *draft)
{
	const struct opev_diag *const no_pmu = fault_keep(resolver->fault, resolver->arena);
	int result = no_pmu ? resolve_span(resolver, head, draft) : FAIL_NO_MEMORY(resolver->fault);

	if (result == -ENOENT)
		fault_restore(resolver->fault, no_pmu);
	for (size_t i = 0; result == 0 && i < terms->count; i++)
		result = apply_term(resolver, &terms->items[i], true, draft);
	return result;
}

static int resolve_with_terms(struct resolver *resolver, const struct spec *spec,
			      struct draft *draft)
{
	const bool lacked_hardware = resolver->lacks_hardware;
	struct parts terms;
	int result = read_terms(resolver, spec, &terms);

	if (result < 0)
		return result;
	result = choose_pmu(resolver, spec->head, resolver->place, draft);
	if (result == 0)
		result = resolve_on_pmu(resolver, spec->head, &terms, draft);
	else if (result == -ENOENT && !draft->pmu && spec->head.length &&
		 (result = resolve_event_with_terms(resolver, spec->head, &terms, draft)) !=
			 -ENOENT)
		resolver->lacks_hardware = lacked_hardware;
	return result < 0 ? result : apply_tail(resolver, spec->tail, draft);
}

static int resolve_with_probe(struct resolver *resolver, const struct spec *spec,
			      struct draft *draft)
{
	struct span tail;
	const int result = resolve_probe(resolver, spec, &tail, draft);

	return result < 0 ? result : apply_tail(resolver, tail, draft);
}

int resolve_text(struct resolver *resolver, struct core *core, const char *text,
		 struct draft *draft)
{
	struct spec spec;
	const int result = parse_spec(resolver, span_of(text), &spec);

	draft_start(draft, core);
	if (spec.kind == OPEV_SPEC_GROUP)
		return FAIL_ABOUT(resolver->fault, spec.text, EINVAL, resolver->place,
				  "'%.255s' is not one event: it holds a '{'", text);
	if (result < 0)
		return result;
	if (spec.kind == OPEV_SPEC_PROBE)
		return resolve_with_probe(resolver, &spec, draft);
	if (spec.kind == OPEV_SPEC_TERMS)
		return resolve_with_terms(resolver, &spec, draft);
	if (spec.prefix.length)
		return resolve_prefixed(resolver, &spec, draft);
	return resolve_name(resolver, text, 0, NULL, draft);
}
