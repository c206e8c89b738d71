/* SPDX-License-Identifier: MIT */
#include "resolve/resolver.h"

#include <inttypes.h>

struct term {
	struct span name,
		text; /* `text` is what follows the '='; its start is NULL if nothing does */
};

struct terms {
	struct term items[MAX_SPEC_PARTS];
	size_t count;
};

static bool split_terms(struct span list, struct terms *terms)
{
	for (terms->count = 0; list.length && terms->count < MAX_SPEC_PARTS; terms->count++) {
		struct term *const term = &terms->items[terms->count];
		const size_t length = spec_find(list, ",");

		term->text = (struct span){ list.start, length };
		span_next(&term->text, '=', &term->name);
		term->name = span_trim(term->name);
		if (term->text.start)
			term->text = span_trim(term->text);
		list = span_from(list, length + (length < list.length));
	}
	return list.length == 0;
}

static bool term_value(const struct term *term, uint64_t *value)
{
	*value = 1;
	return !term->text.start || parse_number(term->text, 0, value);
}

/* Fields may overlap. The widest go first, so that pmc=1,event=0x1e keeps its counter. */
static void sort_terms(const struct pmu *pmu, struct terms *terms)
{
	int widths[MAX_SPEC_PARTS];

	for (size_t i = 0; i < terms->count; i++) {
		const struct term term = terms->items[i];
		const struct field *const field = find_field(pmu, term.name);
		const int width = field ? __builtin_popcountll(field->bits.mask) : 0;
		size_t at = i;

		for (; at > 0 && widths[at - 1] < width; at--) {
			terms->items[at] = terms->items[at - 1];
			widths[at] = widths[at - 1];
		}
		terms->items[at] = term;
		widths[at] = width;
	}
}

bool read_terms(struct opev_ctx *ctx, struct core *core, const char *text,
		uint64_t config[CONFIG_WORDS])
{
	uint64_t built[CONFIG_WORDS] = { 0 }, value;
	struct terms terms;

	if (load_fields(ctx, core, core->pmu) < 0 || !split_terms(span_of(text), &terms))
		return false;
	sort_terms(core->pmu, &terms);
	for (size_t i = 0; i < terms.count; i++) {
		const struct field *const field = find_field(core->pmu, terms.items[i].name);

		if (!field || !term_value(&terms.items[i], &value))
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

static bool has_term(const struct term *terms, size_t count, struct span name)
{
	for (size_t i = 0; i < count; i++)
		if (terms[i].name.length == name.length &&
		    strncasecmp(terms[i].name.start, name.start, name.length) == 0)
			return true;
	return false;
}

static int apply_term(struct resolver *resolver, const struct term *term, bool is_on_top,
		      struct draft *draft)
{
	struct span text = term->text;
	uint64_t value;

	if (span_matches(term->name, "name") && text.start && text.length) {
		if (text.length > 2 && text.start[0] == '\'' && text.start[text.length - 1] == '\'')
			text = (struct span){ text.start + 1, text.length - 2 };
		draft->label = arena_strndup(resolver->arena, text.start, text.length);
		return draft->label ? 0 : FAIL_NO_MEMORY(resolver->fault);
	}
	if (!term_value(term, &value))
		return FAIL(resolver->fault, EINVAL, resolver->place,
			    "'%.*s' needs a number of at most 64 bits, not '%.*s'",
			    SPAN_ARGS(term->name), SPAN_ARGS(text));
	if (span_matches(term->name, "period")) {
		draft->period = value;
		return 0;
	}
	/* A field that the PMU lacks goes the long way round, to get the rules' reason. */
	if (is_on_top || !find_field(draft->pmu, term->name))
		return set_field(resolver, term->name, value, resolver->place, draft);
	return put_field(resolver, term->name, value, resolver->place, draft);
}

/* `given` are the user's terms, which must fill in each FIELD=? of the alias. */
static int apply_alias(struct resolver *resolver, const struct alias *alias,
		       const struct terms *given, struct draft *draft)
{
	struct alias_details details;
	struct terms terms;
	int result = sysfs_read_alias(&resolver->ctx->sysfs, alias, resolver->arena, &details,
				      resolver->fault);

	if (result < 0 || (result = load_fields(resolver->ctx, draft->core, draft->pmu)) < 0)
		return result;
	if (!split_terms(span_of(details.terms), &terms))
		return FAIL(resolver->fault, E2BIG, NOWHERE, "%s has too many terms", details.path);
	sort_terms(draft->pmu, &terms);
	for (const struct term *term = terms.items; result == 0 && term < terms.items + terms.count;
	     term++) {
		if (!term->text.start || !span_equals(term->text, "?"))
			result = apply_term(resolver, term, false, draft);
		else if (!given || !has_term(given->items, given->count, term->name))
			result = FAIL(resolver->fault, ENODATA, resolver->place,
				      "%s needs a value for '%.*s', as in %s/%s,%.*s=0/",
				      alias->item.name, SPAN_ARGS(term->name), alias->pmu->name,
				      alias->item.name, SPAN_ARGS(term->name));
	}
	if (result < 0)
		return result;
	draft->native_name = alias->item.name;
	draft->native_source = OPEV_SOURCE_SYSFS;
	draft->unit = details.unit ? details.unit : "";
	draft->scale = details.scale > 0 ? details.scale : 1;
	draft->term_flags |= details.flags;
	TRACE(resolver, (struct place){ .file = details.path }, "the kernel defines %s as %s",
	      alias->item.name, details.terms);
	return 0;
}

int resolve_alias(struct resolver *resolver, const struct alias *alias, struct draft *draft)
{
	return apply_alias(resolver, alias, NULL, draft);
}

static int refuse_term(struct resolver *resolver, struct span name, const struct pmu *pmu)
{
	const struct table *const aliases = sysfs_aliases(&resolver->ctx->sysfs);
	struct suggestion suggestion = { .typed = name };

	fault_set(resolver->fault, resolver->place, "the PMU %s has no event or field '%.*s'",
		  pmu->name, SPAN_ARGS(name));
	LIST_FOR_EACH(struct field, field, &pmu->fields)
		suggestion_offer(&suggestion, field->name);
	/* Which events a PMU has varies by machine, so only a mistyped field is surely a mistake.
	 */
	resolver->lacks_hardware |= !suggestion.best[0];
	if (!aliases)
		return -ENOENT;
	TABLE_FOR_EACH(struct alias, alias, aliases)
		if (alias->pmu == pmu) {
			suggestion_offer(&suggestion, alias->item.name);
			fault_hint_choice(resolver->fault, "its events are", alias->item.name);
		}
	fault_suggest(resolver->fault, &suggestion);
	return -ENOENT;
}

/* A word that is no field names the event: an alias, a raw code, or any event of the core. */
static int apply_event_term(struct resolver *resolver, struct span name, const struct terms *terms,
			    struct draft *draft)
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

	const char *const text = arena_strndup(resolver->arena, name.start, name.length);
	const int result = text ? resolve_text(resolver, draft->core, text, draft)
				: FAIL_NO_MEMORY(resolver->fault);

	if (result == 0 && draft->pmu != pmu && !draft->formula)
		return refuse_term(resolver, name, pmu);
	return result;
}

static int apply_terms(struct resolver *resolver, struct terms *terms, struct draft *draft)
{
	const struct term *event = NULL;
	int result = load_fields(resolver->ctx, draft->core, draft->pmu);

	sort_terms(draft->pmu, terms);
	for (size_t i = 0; result == 0 && i < terms->count; i++) {
		const struct term *const term = &terms->items[i];

		if (event || term->text.start || find_field(draft->pmu, term->name) ||
		    has_term(terms->items, terms->count, span_of("event")))
			continue;
		event = term;
		result = apply_event_term(resolver, term->name, terms, draft);
		if (!draft->is_pseudo)
			memcpy(draft->native, draft->config, sizeof(draft->native));
	}
	for (size_t i = 0; result == 0 && i < terms->count; i++)
		if (&terms->items[i] != event)
			result = apply_term(resolver, &terms->items[i], event != NULL, draft);
	if (!event) {
		memcpy(draft->native, draft->config, sizeof(draft->native));
		draft->register_modes = register_modes(draft->pmu, draft->config);
	}
	return result;
}

/* pmu/terms/ */
static int resolve_on_pmu(struct resolver *resolver, struct span pmu, struct terms *terms,
			  struct draft *draft)
{
	if (terms->count == 0 && draft->pmu->is_core)
		return FAIL(resolver->fault, EINVAL, resolver->place, "'%.*s//' names no event",
			    SPAN_ARGS(pmu));

	const int result = apply_terms(resolver, terms, draft);

	if (result < 0)
		return result;
	draft->source = OPEV_SOURCE_SYSFS;
	draft->names_its_pmu = true;
	TRACE(resolver, NOWHERE, "the terms make config %#" PRIx64 " on the PMU %.*s",
	      draft->config[0], SPAN_ARGS(pmu));
	return 0;
}

/* perf's event/terms/, tried once `name` has failed as a PMU. If it is neither, that failure
 * stands. */
static int resolve_event_with_terms(struct resolver *resolver, struct span name,
				    const struct terms *terms, struct draft *draft)
{
	const struct opev_diag *const no_pmu = fault_keep(resolver->fault, resolver->arena);
	const char *const event = arena_strndup(resolver->arena, name.start, name.length);

	if (!no_pmu || !event)
		return FAIL_NO_MEMORY(resolver->fault);

	int result = resolve_text(resolver, draft->core, event, draft);

	if (result == -ENOENT)
		fault_restore(resolver->fault, no_pmu);
	for (size_t i = 0; result == 0 && i < terms->count; i++)
		result = apply_term(resolver, &terms->items[i], true, draft);
	return result;
}

int resolve_pmu_spec(struct resolver *resolver, const char *text, struct draft *draft)
{
	const struct span pmu = { text, strcspn(text, "/") };
	struct span body = span_of(text + pmu.length + 1);
	struct terms terms;
	struct parts parts;

	body.length = spec_find(body, "/");
	if (body.start[body.length] != '/') {
		fault_set(resolver->fault, resolver->place, "'%.255s' has no closing '/'", text);
		fault_hint(resolver->fault, "the form is pmu/event/ or pmu/field=value,.../");
		return -EINVAL;
	}
	if (!split_terms(body, &terms))
		return FAIL(resolver->fault, E2BIG, resolver->place,
			    "an event may have at most %d terms", MAX_SPEC_PARTS);
	for (size_t i = 0; i < terms.count; i++)
		if (has_term(terms.items, i, terms.items[i].name))
			return FAIL(resolver->fault, EINVAL, resolver->place,
				    "'%.*s' is given twice", SPAN_ARGS(terms.items[i].name));

	const bool lacked_hardware = resolver->lacks_hardware;
	int result = choose_pmu(resolver, pmu, resolver->place, draft);

	if (result == 0)
		result = resolve_on_pmu(resolver, pmu, &terms, draft);
	else if (result == -ENOENT && !draft->pmu && pmu.length &&
		 (result = resolve_event_with_terms(resolver, pmu, &terms, draft)) != -ENOENT)
		resolver->lacks_hardware = lacked_hardware;
	if (result == 0)
		result = split_parts(resolver, body.start + body.length + 1, &parts);
	return result < 0 ? result : apply_modifiers(resolver, &parts, draft);
}
