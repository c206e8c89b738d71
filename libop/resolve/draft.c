/* SPDX-License-Identifier: MIT */
/* From a spec to a draft: down its definitions to a native event, and back up with their changes.
 */
#include "resolve/draft.h"

void draft_start(struct draft *draft, struct core *core)
{
	*draft = (struct draft){ .core = core,
				 .modes = OPEV_MODE_ALL,
				 .scale = 1,
				 .native.scale = 1,
				 .about = { .unit = "", .description = "" },
				 .is_foreign = core->is_foreign };
}

void use_core_pmu(struct draft *draft)
{
	draft->pmu = draft->core->pmu;
	draft->attr.type = draft->pmu->type;
}

void set_precision(struct draft *draft, uint64_t level)
{
	draft->attr.precise_ip = level & 3U;
	draft->has_precise = true;
	draft->wants_most_precise = false;
}

int narrow_modes(struct resolver *resolver, unsigned modes, struct place place, struct draft *draft)
{
	if (!(draft->modes & modes))
		return FAIL(resolver->fault, EINVAL, place,
			    "no mode is left: %s mode was asked of an event that counts in %s mode",
			    modes_name(modes), modes_name(draft->modes));
	draft->modes &= modes;
	draft->term_flags |= OPEV_TERM_MODES_CHOSEN;
	TRACE(resolver, place, "counts in %s mode", modes_name(draft->modes));
	return 0;
}

int add_filter(struct resolver *resolver, struct span filter, struct place place,
	       struct draft *draft)
{
	if (draft->attr.type != PERF_TYPE_TRACEPOINT && !draft->native.probe)
		return FAIL(resolver->fault, ENOTSUP, place,
			    "only a tracepoint or a probe takes a filter");
	if (!span_trim(filter).length)
		return FAIL(resolver->fault, EINVAL, place, "the filter is empty");
	draft->filter = draft->filter ? KEEP_PRINTF(resolver, "(%s) && (%.*s)", draft->filter,
						    SPAN_ARGS(filter))
				      : keep_span(resolver, filter);
	if (strlen(draft->filter) > MAX_SPEC_BYTES)
		return FAIL(resolver->fault, E2BIG, place, "a filter may have at most %d bytes",
			    MAX_SPEC_BYTES);
	TRACE(resolver, place, "counts only if %s", draft->filter);
	return 0;
}

/* The definition is in the chain meanwhile, since these name other events. */
static int apply_state_changes(struct resolver *resolver, const struct def *def, struct place place,
			       struct draft *draft)
{
	const struct changes *const changes = &def->changes;
	const struct place outer = resolver->place;
	int result = chain_enter(&resolver->chain, def, resolver->fault);

	if (result < 0)
		return result;
	resolver->place = place;
	if (changes->ends)
		result = set_ends(resolver, span_of(changes->ends), draft);
	if (result == 0 && changes->longer_ns)
		result = set_longer(resolver, changes->longer_ns, draft);
	if (result == 0 && changes->during)
		result = set_during(resolver, span_of(changes->during), draft);
	resolver->place = outer;
	resolver->chain.depth--;
	return result;
}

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
	if (result == 0 && (changes->ends || changes->longer_ns || changes->during))
		result = apply_state_changes(resolver, def,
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
	if (changes->should_rise != UNSET)
		draft->about.should_rise = changes->should_rise;
	if (def->min_period)
		draft->about.min_period = def->min_period;
	return result;
}

static int resolve_base(struct resolver *resolver, const struct def *def, struct draft *draft)
{
	const struct place outer = resolver->place;
	const char *const base =
		def->pmu ? KEEP_PRINTF(resolver, "%s/%s/", def->pmu, def->text) : def->text;
	int result = chain_enter(&resolver->chain, def, resolver->fault);

	if (result < 0)
		return result;
	TRACE(resolver, def->place,
	      def->begins_state ? "%s is a state that begins at %s" : "%s is a pseudo event on %s",
	      def->item.name, base);
	resolver->place = def->text_place;
	result = resolve_text(resolver, draft->core, base, draft);
	if (result == 0 && def->begins_state)
		result = begin_state(resolver, def->item.name, draft);
	else if (result == 0 && draft->state.name)
		draft->state.name = def->item.name;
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
	return resolve_def_match(resolver, &(struct match){ .target = TARGET_DEF, .def = def },
				 &(struct words){ .taken = 0 }, draft);
}

/* In inst_retired:any_p:1:0 the name took in OProfile's MASK, unless three numbers follow. */
static bool name_holds_mask(const struct match *match, const struct words *words)
{
	return spec_head(match->name).length < match->name.length &&
	       !(words->all.count >= 3 && is_digit(words->all.items[2].text.start[0]));
}

static int apply_suffix(struct resolver *resolver, const struct def *suffix, struct draft *draft)
{
	TRACE(resolver, suffix->place, "the suffix rule %s applies", suffix->item.name);
	draft->about.is_pseudo = true;
	return suffix->error ? refuse_bad_line(resolver, suffix)
			     : apply_changes(resolver, suffix, draft);
}

int resolve_name(struct resolver *resolver, const char *text, unsigned layer,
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
	if (result == 0 && match.target == TARGET_LIBPFM && !first && !words.taken)
		compare_default(resolver, &match, draft);

	const struct def *const hidden =
		result == 0 ? find_hidden_suffix(resolver, &match, draft) : NULL;

	if (hidden)
		result = apply_suffix(resolver, hidden, draft);
	for (size_t i = 0; result == 0 && i < match.suffix_count; i++)
		result = apply_suffix(resolver, match.suffixes[i], draft);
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
	const char *const prefix = keep_span(resolver, spec->prefix);
	const struct cpu_type *const named = cpu_map_find(&ctx->map, prefix);
	const struct cpu_type *const type = core_extra_table(draft->core, prefix) ? NULL : named;
	struct libpfm_table *table = NULL;
	struct core *core = draft->core;
	int result = 0;

	/* That table of libpfm4's has no names, and takes any raw code. */
	if (span_matches(spec->prefix, "perf_raw") && text[0] == 'r')
		return resolve_name(resolver, text, 0, NULL, draft);
	if (!type) {
		result = find_other_table(resolver, prefix, &table);
		/* A table that stands for a type of CPU may be empty on another: files fill in. */
		if (result == 0 && !table_find(&table->events, spec->head) &&
		    !(named && defs_find(&core->defs, spec->head, 0)))
			return REFUSE(resolver, ENOENT, "libpfm4's %s table has no event '%.255s'",
				      prefix, text);
	} else if (!cpu_type_has_name(&core->type, prefix)) {
		for (size_t i = 0; i < ctx->core_count; i++)
			if (cpu_type_has_name(&ctx->cores[i]->type, prefix))
				return REFUSE(resolver, ENOENT, "%s is another kind of core",
					      prefix);
		result = core_for_guest(ctx, type, &core);
	}
	if (result < 0)
		return result;
	draft_start(draft, core);
	draft->names_its_pmu = type != NULL;
	return resolve_name(resolver, text, 0, type ? core_libpfm(ctx, core) : table, draft);
}

/* A probe's spec up to its first word with a value, such as a filter. */
static struct span probe_text(const struct spec *spec)
{
	struct span tail = spec_tail_after_place(spec), rest = tail;

	for (struct part word; word_next(&rest, &word) && !word.value.start;)
		tail = rest;
	return (struct span){ spec->text.start, spec->text.length - tail.length };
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
	if (spec.kind == OPEV_SPEC_PROBE) {
		draft->probe = probe_text(&spec);
		return resolve_probe(resolver, &spec, draft);
	}
	if (strncmp(text, STATE_SPEC_START, strlen(STATE_SPEC_START)) == 0)
		return resolve_state_spec(resolver, &spec, draft);
	if (spec.kind == OPEV_SPEC_TERMS)
		return resolve_with_params(resolver, &spec, draft);
	if (spec.prefix.length)
		return resolve_prefixed(resolver, &spec, draft);

	const int error = resolve_name(resolver, text, 0, NULL, draft);

	return error < 0 ? fill_gap(resolver, text, error, draft) : 0;
}
