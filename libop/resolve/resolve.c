/* SPDX-License-Identifier: MIT */
#include "resolve/resolver.h"

#include <stdio.h>

void draft_start(struct draft *draft, struct core *core)
{
	*draft = (struct draft){ .core = core,
				 .modes = OPEV_MODE_ALL,
				 .scale = 1,
				 .unit = "",
				 .description = "",
				 .is_foreign = core->is_foreign };
}

int enter_def(struct resolver *resolver, const struct def *def)
{
	for (size_t i = 0; i < resolver->depth; i++) {
		if (resolver->chain[i] != def)
			continue;
		fault_set(resolver->fault, def->place, "%s", def->item.name);
		for (size_t j = resolver->depth; j-- > i;)
			fault_prefix(resolver->fault, "%s -> ", resolver->chain[j]->item.name);
		fault_prefix(resolver->fault, "%s is defined in a cycle: ", def->item.name);
		return -ELOOP;
	}
	if (resolver->depth == MAX_BASE_DEPTH)
		return FAIL(resolver->fault, E2BIG, def->place,
			    "definitions may be built on each other at most %d deep",
			    MAX_BASE_DEPTH);
	resolver->chain[resolver->depth++] = def;
	return 0;
}

static int refuse_bad_line(struct resolver *resolver, const struct def *def)
{
	fault_restore(resolver->fault, def->error);
	fault_prefix(resolver->fault, "%.255s is defined on a bad line: ", def->item.name);
	return -EINVAL;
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
	if (changes->pinned != UNSET)
		draft->pinned = changes->pinned;
	if (changes->exclusive != UNSET)
		draft->exclusive = changes->exclusive;
	if (changes->precise != UNSET) {
		draft->precise = (uint8_t)changes->precise;
		draft->has_precise = true;
	}
	if (changes->scale > 0)
		draft->scale *= changes->scale;
	if (changes->unit)
		draft->unit = changes->unit;
	if (def->min_period)
		draft->min_period = def->min_period;
	return result;
}

static int resolve_name(struct resolver *resolver, const char *text, unsigned layer,
			struct libpfm_table *first, struct draft *draft);

static int resolve_base(struct resolver *resolver, const struct def *def, struct draft *draft)
{
	const struct place outer = resolver->place;
	const char *const base =
		def->pmu ? arena_printf(resolver->arena, "%s/%s/", def->pmu, def->text) : def->text;
	int result = base ? enter_def(resolver, def) : FAIL_NO_MEMORY(resolver->fault);

	if (result < 0)
		return result;
	TRACE(resolver, def->place, "%s is a pseudo event on %s", def->item.name, base);
	resolver->place = def->text_place;
	result = resolve_text(resolver, draft->core, base, draft);
	resolver->place = outer;
	resolver->depth--;
	draft->label = NULL;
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
	return -ENOLINK;
}

static int resolve_def_match(struct resolver *resolver, const struct match *match,
			     struct parts *parts, struct draft *draft)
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
		result = resolve_native(resolver, match, parts, draft);
	}
	if (result < 0)
		return result;
	draft->source = OPEV_SOURCE_FILE;
	draft->is_pseudo |= def->kind != DEF_NATIVE;
	if (*def->description && (def->kind != DEF_NATIVE || !*draft->description))
		draft->description = def->description;
	return apply_changes(resolver, def, draft);
}

int resolve_def(struct resolver *resolver, const struct def *def, struct draft *draft)
{
	const struct match match = { .target = TARGET_DEF, .def = def };
	struct parts parts;

	split_parts(resolver, "", &parts);
	return resolve_def_match(resolver, &match, &parts, draft);
}

/* In inst_retired:any_p:1:0 the name took in OProfile's MASK, unless three numbers follow. */
static bool name_holds_mask(const struct match *match, const struct parts *parts)
{
	return strcspn(match->name.start, ":.") < match->name.length &&
	       !(parts->count >= 3 && is_digit(parts->items[2].text.start[0]));
}

/* A file outranks libpfm4 however the event was spelled: behind a prefix, or in another order. */
static int prefer_file(struct resolver *resolver, unsigned layer, struct draft *draft)
{
	const char *const name = strstr(draft->native_name, "::") + 2;
	const struct def *const def = defs_find(&draft->core->defs, span_of(name), layer);
	const bool names_its_pmu = draft->names_its_pmu;

	if (!def || draft->libpfm->table != draft->core->libpfm)
		return 0;
	for (size_t i = 0; i < resolver->depth; i++)
		if (resolver->chain[i] == def)
			return 0;
	draft_start(draft, draft->core);

	const int result = resolve_def(resolver, def, draft);

	draft->names_its_pmu = names_its_pmu;
	return result;
}

static int resolve_name(struct resolver *resolver, const char *text, unsigned layer,
			struct libpfm_table *first, struct draft *draft)
{
	struct match match;
	struct parts parts;
	int result = match_name(resolver, draft->core, text, layer, first, &match);

	if (result < 0 ||
	    (result = split_parts(resolver, match.name.start + match.name.length, &parts)) < 0)
		return result;
	parts.has_mask = name_holds_mask(&match, &parts);
	parts.is_named = match.target == TARGET_DEF || match.target == TARGET_LIBPFM ||
			 match.target == TARGET_ALIAS || match.suffix_count;
	result = match.target == TARGET_DEF ? resolve_def_match(resolver, &match, &parts, draft)
					    : resolve_native(resolver, &match, &parts, draft);
	if (result == 0 && match.target == TARGET_LIBPFM)
		result = prefer_file(resolver, layer, draft);
	for (size_t i = 0; result == 0 && i < match.suffix_count; i++) {
		const struct def *const suffix = match.suffixes[i];

		TRACE(resolver, suffix->place, "the suffix rule %s applies", suffix->item.name);
		draft->is_pseudo = true;
		result = suffix->error ? refuse_bad_line(resolver, suffix)
				       : apply_changes(resolver, suffix, draft);
	}
	return result < 0 ? result : apply_modifiers(resolver, &parts, draft);
}

static int find_guest_table(struct resolver *resolver, const char *name, struct libpfm_table **out)
{
	struct opev_ctx *const ctx = resolver->ctx;

	for (size_t i = 0; i < ctx->guest_tables.count; i++) {
		*out = ctx->guest_tables.items[i];
		if (span_matches(span_of(name), (*out)->name))
			return 0;
	}

	const int result = libpfm_read_table(&ctx->arena, name, out);

	if (result == -ENOMEM ||
	    (result == 0 && LIST_ADD(&ctx->arena, &ctx->guest_tables, *out) < 0))
		return FAIL_NO_MEMORY(resolver->fault);
	if (result < 0)
		return FAIL(resolver->fault, ENOENT, resolver->place,
			    "'%s' is neither a CPU type nor a PMU that libpfm4 knows", name);
	return 0;
}

/* libpfm4's pmu::EVENT. */
static int resolve_prefixed(struct resolver *resolver, const char *prefix, const char *text,
			    struct draft *draft)
{
	struct opev_ctx *const ctx = resolver->ctx;
	const struct cpu_type *const type = cpu_map_find(&ctx->map, prefix);
	struct libpfm_table *table = NULL;
	struct core *core = draft->core;
	int result = 0;

	if (!type) {
		result = find_guest_table(resolver, prefix, &table);
		if (result == 0 &&
		    !table_find(&table->events, (struct span){ text, strcspn(text, ":.") }))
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

int resolve_text(struct resolver *resolver, struct core *core, const char *text,
		 struct draft *draft)
{
	const size_t first = strcspn(text, ":/{}," BLANKS);
	const size_t plain = first + strcspn(text + first, "/{}," BLANKS);

	draft_start(draft, core);
	if (strnlen(text + plain, MAX_SPEC_BYTES + 1) + plain > MAX_SPEC_BYTES)
		return FAIL(resolver->fault, E2BIG, resolver->place,
			    "an event may have at most %d bytes", MAX_SPEC_BYTES);
	if (text[plain] == '/')
		return resolve_pmu_spec(resolver, text, draft);
	if (text[plain])
		return FAIL(resolver->fault, EINVAL, resolver->place,
			    "'%.255s' is not one event: it holds a '%c'", text, text[plain]);
	if (first == 0)
		return FAIL(resolver->fault, EINVAL, resolver->place, "an event's name is missing");
	if (text[first] != ':' || text[first + 1] != ':')
		return resolve_name(resolver, text, 0, NULL, draft);

	const char *const rest = text + first + 2;
	char prefix[MAX_NAME_BYTES + 1];

	/* NAME::1:0 is OProfile's form with the default mask. */
	if (strchr(":", rest[strspn(rest, DIGITS)]))
		return resolve_name(resolver, text, 0, NULL, draft);
	snprintf(prefix, sizeof(prefix), "%.*s", (int)first, text);
	return resolve_prefixed(resolver, prefix, rest, draft);
}
