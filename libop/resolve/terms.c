/* SPDX-License-Identifier: MIT */
#include "resolve/terms.h"

#include "resolve/fields.h"

int choose_pmu(struct resolver *resolver, struct span name, struct place place, struct draft *draft)
{
	const struct sysfs *const sysfs = &resolver->ctx->sysfs;
	const char *const text = arena_strndup(resolver->arena, name.start, name.length);

	if (!text)
		return FAIL_NO_MEMORY(resolver->fault);
	if (span_matches(name, draft->core->pmu->name) ||
	    (draft->core->defs.core.name && span_matches(name, draft->core->defs.core.name)) ||
	    (name.length && patterns_match(draft->core->pmu_names, text))) {
		use_core_pmu(draft);
		return 0;
	}
	draft->pmu = sysfs_find_pmu(sysfs, name);
	if (!draft->pmu && (draft->pmu = sysfs_next_instance(sysfs, name, NULL)))
		draft->instances = pmu_stem(draft->pmu);
	if (draft->pmu && !draft->pmu->is_core) {
		draft->attr.type = draft->pmu->type;
		return 0;
	}
	if (draft->pmu)
		return FAIL(resolver->fault, ENOENT, place, "%s is not the PMU of %s", text,
			    draft->core->type.name);

	if (span_matches(name, "tool"))
		return FAIL(
			resolver->fault, ENOENT, place,
			"'tool' is a PMU of perf's own; opev takes duration_time, user_time and "
			"system_time by name");

	struct suggestion suggestion = { .typed = name };

	resolver->lacks_hardware = true;
	fault_set(resolver->fault, place, "this machine has no PMU '%s'", text);
	for (size_t i = 0; i < sysfs->count; i++) {
		suggestion_offer(&suggestion, sysfs->pmus[i].name);
		fault_hint_choice(resolver->fault, "it has", sysfs->pmus[i].name);
	}
	fault_suggest(resolver->fault, &suggestion);
	return -ENOENT;
}

static bool has_term(const struct part *terms, size_t count, struct span name)
{
	for (size_t i = 0; i < count; i++)
		if (terms[i].name.length == name.length &&
		    strncasecmp(terms[i].name.start, name.start, name.length) == 0)
			return true;
	return false;
}

int apply_term(struct resolver *resolver, const struct part *term, bool is_on_top,
	       struct draft *draft)
{
	const struct span text = part_unquoted(term);
	const struct place place = place_of(resolver, term->name);
	uint64_t value;

	if (span_matches(term->name, "name") && text.start && text.length) {
		draft->about.label = arena_strndup(resolver->arena, text.start, text.length);
		return draft->about.label ? 0 : FAIL_NO_MEMORY(resolver->fault);
	}
	if (is_perf_term(term->name) && !span_matches(term->name, "period") &&
	    !span_matches(term->name, "name") && !find_field(draft->pmu, term->name))
		return FAIL(resolver->fault, EINVAL, place,
			    "'%.*s' is a term of perf's that opev does not take; its commands have "
			    "options for sampling",
			    SPAN_ARGS(term->name));
	if (!part_number(term, &value))
		return FAIL(resolver->fault, EINVAL, place,
			    "'%.*s' needs a number of at most 64 bits, not '%.*s'",
			    SPAN_ARGS(term->name), SPAN_ARGS(term->value));
	if (span_matches(term->name, "period")) {
		draft->attr.sample_period = value;
		return 0;
	}
	/* A field that the PMU lacks goes the long way round, to get the rules' reason. */
	if (is_on_top || !find_field(draft->pmu, term->name))
		return set_field(resolver, term->name, value, place, draft);
	return put_field(resolver, term->name, value, place, draft);
}

int apply_alias(struct resolver *resolver, const struct alias *alias, const struct parts *given,
		struct draft *draft)
{
	struct alias_details details;
	struct parts terms;
	int result = sysfs_read_alias(&resolver->ctx->sysfs, alias, resolver->arena, &details,
				      resolver->fault);

	if (result < 0 || (result = load_fields(resolver->ctx, draft->core, draft->pmu)) < 0)
		return result;
	if (terms_split(span_of(details.terms), (struct place){ .file = details.path }, &terms,
			resolver->fault) < 0)
		return -E2BIG;
	sort_terms(draft->pmu, &terms);
	for (const struct part *term = terms.items; result == 0 && term < terms.items + terms.count;
	     term++) {
		if (!term->value.start || !span_equals(term->value, "?"))
			result = apply_term(resolver, term, false, draft);
		else if (!given || !has_term(given->items, given->count, term->name))
			result = FAIL(resolver->fault, ENODATA, resolver->place,
				      "%s needs a value for '%.*s', as in %s/%s,%.*s=0/",
				      alias->item.name, SPAN_ARGS(term->name), alias->pmu->name,
				      alias->item.name, SPAN_ARGS(term->name));
	}
	if (result < 0)
		return result;
	draft->native.name = alias->item.name;
	draft->native.source = OPEV_SOURCE_SYSFS;
	draft->about.unit = details.unit ? details.unit : "";
	draft->scale = draft->native.scale = details.scale > 0 ? details.scale : 1;
	draft->term_flags |= details.flags;
	TRACE(resolver, (struct place){ .file = details.path }, "the kernel defines %s as %s",
	      alias->item.name, details.terms);
	return 0;
}

int refuse_term(struct resolver *resolver, struct span name, const struct pmu *pmu)
{
	const struct table *const aliases = sysfs_aliases(&resolver->ctx->sysfs);
	struct suggestion suggestion = { .typed = name };

	fault_set(resolver->fault, place_of(resolver, name),
		  "the PMU %s has no event or field '%.*s'", pmu->name, SPAN_ARGS(name));
	LIST_FOR_EACH(struct field, field, &pmu->fields)
		suggestion_offer(&suggestion, field->name);
	/*
	 * Which events a PMU has varies by machine, so only a mistyped field is surely a
	 * mistake.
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

int read_terms(struct resolver *resolver, const struct spec *spec, struct parts *terms)
{
	const int result = terms_split(spec->body, resolver->place, terms, resolver->fault);

	for (size_t i = 0; result == 0 && i < terms->count; i++)
		if (has_term(terms->items, i, terms->items[i].name))
			return FAIL(resolver->fault, EINVAL,
				    place_of(resolver, terms->items[i].name),
				    "'%.*s' is given twice", SPAN_ARGS(terms->items[i].name));
	return result;
}

const struct part *find_event_term(const struct pmu *pmu, const struct parts *terms)
{
	if (has_term(terms->items, terms->count, span_of("event")))
		return NULL;
	for (size_t i = 0; i < terms->count; i++)
		if (!terms->items[i].value.start && !find_field(pmu, terms->items[i].name))
			return &terms->items[i];
	return NULL;
}
