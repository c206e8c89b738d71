/* SPDX-License-Identifier: MIT */
/* The parameters of pmu/.../, which perf calls terms. The kernel's aliases are such lists too. */
#include "resolve/draft.h"

#include <inttypes.h>

/* As in perf, uncore_imc, uncore_imc_* and imc are all of uncore_imc_N. Gives the first. */
static struct pmu *find_instances(struct resolver *resolver, struct span name)
{
	const struct sysfs *const sysfs = &resolver->ctx->sysfs;

	if (name.length > 2 && name.start[name.length - 1] == '*')
		name.length -= name.start[name.length - 2] == '_' ? 2 : 1;

	struct pmu *const first = sysfs_next_instance(sysfs, name, NULL);

	return first ? first
		     : sysfs_next_instance(
			       sysfs,
			       span_of(KEEP_PRINTF(resolver, "uncore_%.*s", SPAN_ARGS(name))),
			       NULL);
}

int choose_pmu(struct resolver *resolver, struct span name, struct place place, struct draft *draft)
{
	const struct sysfs *const sysfs = &resolver->ctx->sysfs;
	const char *const text = keep_span(resolver, name);

	if (span_matches(name, draft->core->pmu->name) || span_matches(name, "default_core") ||
	    (draft->core->defs.core.name && span_matches(name, draft->core->defs.core.name)) ||
	    (name.length && patterns_match(draft->core->scope.own_pmus, text))) {
		use_core_pmu(draft);
		return 0;
	}
	draft->pmu = sysfs_find_pmu(sysfs, name);
	if (!draft->pmu && (draft->pmu = find_instances(resolver, name)))
		draft->instances = pmu_stem(draft->pmu);
	if (draft->pmu && !draft->pmu->is_core) {
		draft->attr.type = draft->pmu->type;
		return 0;
	}
	if (draft->pmu)
		return FAIL(resolver->fault, ENOENT, place, "%s is not the PMU of %s", text,
			    draft->core->type.name);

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

static bool has_param(const struct part *params, size_t count, struct span name)
{
	for (size_t i = 0; i < count; i++)
		if (params[i].name.length == name.length &&
		    strncasecmp(params[i].name.start, name.start, name.length) == 0)
			return true;
	return false;
}

static int apply_param(struct resolver *resolver, const struct part *param, bool is_on_top,
		       struct draft *draft)
{
	const struct span text = part_unquoted(param);
	const struct place place = place_of(resolver, param->name);
	uint64_t value;

	if (span_matches(param->name, "name") && text.start && text.length) {
		draft->about.label = keep_span(resolver, text);
		return 0;
	}
	if (is_perf_term(param->name) && !span_matches(param->name, "period") &&
	    !span_matches(param->name, "name") && !find_field(draft->pmu, param->name))
		return FAIL(resolver->fault, EINVAL, place,
			    "'%.*s' is a term of perf's that opev does not take; its commands have "
			    "options for sampling and for choosing CPUs",
			    SPAN_ARGS(param->name));
	if (!part_number(param, &value))
		return FAIL(resolver->fault, EINVAL, place,
			    "'%.*s' needs a number of at most 64 bits, not '%.*s'",
			    SPAN_ARGS(param->name), SPAN_ARGS(param->value));
	if (span_matches(param->name, "period")) {
		draft->attr.sample_period = value;
		return 0;
	}
	/* A field that the PMU lacks goes the long way round, to get the rules' reason. */
	if (is_on_top || !find_field(draft->pmu, param->name))
		return set_field(resolver, param->name, value, place, draft);
	return put_field(resolver, param->name, value, place, draft);
}

int apply_alias(struct resolver *resolver, const struct alias *alias, const struct parts *given,
		struct draft *draft)
{
	struct alias_details details;
	struct parts params;
	int result = sysfs_read_alias(&resolver->ctx->sysfs, alias, resolver->arena, &details,
				      resolver->fault);

	if (result < 0 || (result = load_fields(resolver->ctx, draft->core, draft->pmu)) < 0)
		return result;
	if (params_split(span_of(details.params), (struct place){ .file = details.path }, &params,
			 resolver->fault) < 0)
		return -E2BIG;
	sort_params(draft->pmu, &params);
	for (const struct part *param = params.items;
	     result == 0 && param < params.items + params.count; param++) {
		if (!param->value.start || !span_equals(param->value, "?"))
			result = apply_param(resolver, param, false, draft);
		else if (!given || !has_param(given->items, given->count, param->name))
			result = REFUSE(resolver, ENODATA,
					"%s needs a value for '%.*s', as in %s/%s,%.*s=0/",
					alias->item.name, SPAN_ARGS(param->name), alias->pmu->name,
					alias->item.name, SPAN_ARGS(param->name));
	}
	if (result < 0)
		return result;
	draft->native.name = alias->item.name;
	draft->native.source = OPEV_SOURCE_SYSFS;
	draft->about.unit = details.unit ? details.unit : "";
	draft->scale = draft->native.scale = details.scale > 0 ? details.scale : 1;
	draft->term_flags |= details.flags;
	TRACE(resolver, (struct place){ .file = details.path }, "the kernel defines %s as %s",
	      alias->item.name, details.params);
	return 0;
}

static int refuse_param(struct resolver *resolver, struct span name, const struct pmu *pmu)
{
	const struct table *const aliases = sysfs_aliases(&resolver->ctx->sysfs);
	struct suggestion suggestion = { .typed = name };

	fault_set(resolver->fault, place_of(resolver, name),
		  "the PMU %s has no event or field '%.*s'", pmu->name, SPAN_ARGS(name));
	LIST_FOR_EACH(struct field, field, &pmu->fields)
		suggestion_offer(&suggestion, field->name);
	/* Which events a PMU has varies by machine, so only a mistyped field is a sure mistake. */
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

static int read_params(struct resolver *resolver, const struct spec *spec, struct parts *params)
{
	const int result = params_split(spec->body, resolver->place, params, resolver->fault);

	for (size_t i = 0; result == 0 && i < params->count; i++)
		if (has_param(params->items, i, params->items[i].name))
			return FAIL(resolver->fault, EINVAL,
				    place_of(resolver, params->items[i].name),
				    "'%.*s' is given twice", SPAN_ARGS(params->items[i].name));
	return result;
}

static const struct part *find_event_param(const struct pmu *pmu, const struct parts *params)
{
	if (has_param(params->items, params->count, span_of("event")))
		return NULL;
	for (size_t i = 0; i < params->count; i++)
		if (!params->items[i].value.start && !find_field(pmu, params->items[i].name))
			return &params->items[i];
	return NULL;
}

/* A name whose event is on the draft's PMU, or on every instance of it, where it is one. */
static int resolve_name_on_pmu(struct resolver *resolver, struct span name, struct draft *draft)
{
	const struct draft chosen = *draft;
	const bool suggested = resolver->suggests;

	resolver->suggests = false;

	const int result = resolve_text(resolver, chosen.core, keep_span(resolver, name), draft);
	const struct span stem = pmu_stem(chosen.pmu);

	resolver->suggests = suggested;
	if (result == 0 && !draft->formula && draft->attr.type == chosen.attr.type &&
	    !draft->instances.length)
		return 0;
	if (result < 0 || draft->instances.length != stem.length ||
	    memcmp(draft->instances.start, stem.start, stem.length) != 0)
		return result == -ENOMEM ? result : refuse_param(resolver, name, chosen.pmu);
	draft->pmu = chosen.pmu;
	draft->instances = chosen.instances;
	draft->attr.type = chosen.attr.type;
	return load_fields(resolver->ctx, draft->core, draft->pmu);
}

/* A param that is no field names the event: an alias, a raw code, or any event of the PMU. */
static int resolve_event_param(struct resolver *resolver, struct span name,
			       const struct parts *params, struct draft *draft)
{
	struct pmu *const pmu = draft->pmu;
	const struct alias *const alias = find_alias(resolver->ctx, pmu, name);

	if (alias)
		return apply_alias(resolver, alias, params, draft);
	if (!pmu->is_core) {
		if (name.length && name.start[0] == 'r' &&
		    parse_number(span_from(name, 1), 16, &draft->config[0]))
			return 0;
		return resolve_name_on_pmu(resolver, name, draft);
	}

	const int result = resolve_text(resolver, draft->core, keep_span(resolver, name), draft);

	if (result == 0 && draft->pmu != pmu && !draft->formula)
		return refuse_param(resolver, name, pmu);
	return result;
}

/* perf's legacy-hardware-config=N and legacy-cache-config=N become the generic event's name. */
static void name_generic_events(struct parts *params)
{
	for (struct part *param = params->items; param < params->items + params->count; param++) {
		const bool is_cache = span_equals(param->name, "legacy-cache-config");
		const struct builtin *generic;
		uint64_t config;

		if ((is_cache || span_equals(param->name, "legacy-hardware-config")) &&
		    part_number(param, &config) &&
		    (generic = builtin_by_code(is_cache ? PERF_TYPE_HW_CACHE : PERF_TYPE_HARDWARE,
					       config)))
			*param = (struct part){ .text = param->text,
						.name = span_of(generic->name) };
	}
}

/* perf's tool/NAME/ is a name that the shipped files define. */
static int resolve_tool_event(struct resolver *resolver, const struct parts *params,
			      struct draft *draft)
{
	const int result = resolve_text(resolver, draft->core,
					keep_span(resolver, params->items[0].text), draft);

	if (result == 0 && (!draft->about.is_pseudo || draft->pmu))
		return REFUSE(resolver, ENOENT, "opev has no event for perf's tool/%.*s/",
			      SPAN_ARGS(params->items[0].text));
	return result;
}

/* pmu/params/ */
static int resolve_on_pmu(struct resolver *resolver, struct span pmu, struct parts *params,
			  struct draft *draft)
{
	if (params->count == 0 && draft->pmu->is_core)
		return REFUSE(resolver, EINVAL, "'%.*s//' names no event", SPAN_ARGS(pmu));

	int result = load_fields(resolver->ctx, draft->core, draft->pmu);

	sort_params(draft->pmu, params);

	const struct part *const event = find_event_param(draft->pmu, params);

	if (result == 0 && event)
		result = resolve_event_param(resolver, event->name, params, draft);
	if (event && !draft->about.is_pseudo)
		memcpy(draft->native.config, draft->config, sizeof(draft->config));
	for (size_t i = 0; result == 0 && i < params->count; i++)
		if (&params->items[i] != event)
			result = apply_param(resolver, &params->items[i], event != NULL, draft);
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

/* perf's event/params/, for a head that is no PMU. If it is no event either, that failure stands.
 */
static int resolve_event_with_params(struct resolver *resolver, struct span head,
				     const struct parts *params, struct draft *draft)
{
	const struct opev_diag *const no_pmu = fault_keep(resolver->fault, resolver->arena);
	int result = no_pmu ? resolve_text(resolver, draft->core, keep_span(resolver, head), draft)
			    : FAIL_NO_MEMORY(resolver->fault);

	if (result == -ENOENT)
		fault_restore(resolver->fault, no_pmu);
	for (size_t i = 0; result == 0 && i < params->count; i++)
		result = apply_param(resolver, &params->items[i], true, draft);
	return result;
}

int resolve_with_params(struct resolver *resolver, const struct spec *spec, struct draft *draft)
{
	const bool lacked_hardware = resolver->lacks_hardware;
	struct parts params;
	int result = read_params(resolver, spec, &params);

	if (result < 0)
		return result;
	name_generic_events(&params);
	if (span_equals(spec->head, "tool") && params.count == 1) {
		result = resolve_tool_event(resolver, &params, draft);
		return result < 0 ? result : apply_tail(resolver, spec->tail, draft);
	}
	result = choose_pmu(resolver, spec->head, resolver->place, draft);
	if (result == 0)
		result = resolve_on_pmu(resolver, spec->head, &params, draft);
	else if (result == -ENOENT && !draft->pmu && spec->head.length &&
		 (result = resolve_event_with_params(resolver, spec->head, &params, draft)) !=
			 -ENOENT)
		resolver->lacks_hardware = lacked_hardware;
	return result < 0 ? result : apply_tail(resolver, spec->tail, draft);
}
