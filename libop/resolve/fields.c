/* SPDX-License-Identifier: MIT */
/* A PMU's fields, and the rules on setting them. */
#include "resolve/draft.h"
#include "support/attr.h"

#include <inttypes.h>

static void describe_missing_field(struct resolver *resolver, struct span name, struct place place,
				   const struct draft *draft)
{
	struct suggestion suggestion = { .typed = name };
	struct fault *const fault = resolver->fault;

	if (!draft->pmu) {
		fault_set(fault, place, "%s has no '%.*s' field",
			  draft->formula			   ? "a formula"
			  : draft->attr.type == PERF_TYPE_SOFTWARE ? "a software event"
								   : "a tracepoint",
			  SPAN_ARGS(name));
	} else {
		fault_set(fault, place, "the PMU %s%s%s has no '%.*s' field", draft->pmu->name,
			  is_on_core(draft) ? " of " : "",
			  is_on_core(draft) ? draft->core->type.name : "", SPAN_ARGS(name));
		LIST_FOR_EACH(struct field, field, &draft->pmu->fields)
			if (field->role == ROLE_NONE) {
				suggestion_offer(&suggestion, field->name);
				fault_hint_choice(fault, "its fields are", field->name);
			}
	}
	if (place.file)
		suggest_def_keys(&suggestion);
	fault_suggest(fault, &suggestion);
}

/* `field` is what find_field() gave for the name. */
static int check_settable(struct resolver *resolver, struct span name, uint64_t value,
			  struct place place, const struct draft *draft, const struct field *field)
{
	if (!field) {
		describe_missing_field(resolver, name, place, draft);
		resolver->lacks_feature = draft->pmu && !resolver->fault->has_suggestion;
		return -ENOTSUP;
	}
	if (field->role != ROLE_NONE) {
		fault_set(resolver->fault, place, "the kernel sets the '%s' bit itself",
			  field->name);
		fault_hint(resolver->fault, "choose modes with :u and :k, or with mode:");
		return -EINVAL;
	}
	if (value > bits_largest(field->bits))
		return FAIL(resolver->fault, ERANGE, place,
			    "%" PRIu64 " (%#" PRIx64
			    ") is too wide for the %d-bit field '%s', which "
			    "holds at most %" PRIu64,
			    value, value, __builtin_popcountll(field->bits.mask), field->name,
			    bits_largest(field->bits));
	return 0;
}

int put_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
	      struct draft *draft)
{
	int result = load_fields(resolver->ctx, draft->core, draft->pmu);
	const struct field *const field = find_field(draft->pmu, name);

	if (result == 0)
		result = check_settable(resolver, name, value, place, draft, field);
	if (result == 0)
		bits_put(field->bits, draft->config, value);
	return result;
}

static bool all_are(bool wanted, struct settings conditions, const struct pmu *pmu,
		    const uint64_t config[CONFIG_WORDS])
{
	LIST_FOR_EACH(struct setting, condition, &conditions) {
		const struct field *const field = find_field(pmu, span_of(condition->field));

		if ((field && bits_get(field->bits, config) == condition->value) != wanted)
			return false;
	}
	return true;
}

static bool conditions_hold(const struct rule *rule, const struct pmu *pmu,
			    const uint64_t config[CONFIG_WORDS])
{
	return all_are(true, rule->when, pmu, config) && all_are(false, rule->unless, pmu, config);
}

/* Rules see the field as the native event had it, and every other as it now is. */
static int check_rules(struct resolver *resolver, struct span name, const struct field *field,
		       struct place place, const struct draft *draft, bool is_last)
{
	uint64_t before[CONFIG_WORDS];

	memcpy(before, draft->config, sizeof(before));
	if (field) {
		name = span_of(field->name);
		bits_put(field->bits, before, bits_get(field->bits, draft->native.config));
	}

	const uint32_t initial = initial_bit(name.start);

	LIST_FOR_EACH(struct rule, rule, &draft->core->defs.rules) {
		if (!(rule->initials & initial) || rule->is_late != is_last ||
		    rule->action == RULE_SET || !list_has(rule->fields, name) ||
		    !conditions_hold(rule, draft->pmu, before))
			continue;
		resolver->lacks_feature |= rule->action == RULE_REFUSE;
		if (rule->action == RULE_REFUSE)
			return FAIL(resolver->fault, ENOTSUP, place, "%.*s cannot be set on %s: %s",
				    SPAN_ARGS(name), draft->core->type.name, rule->reason);
		WARN(resolver, NOWHERE, "%.*s on %s: %s", SPAN_ARGS(name), draft->core->type.name,
		     rule->reason);
	}
	return 0;
}

/* A generic event's config is an index, so a field needs the code behind it. */
static int make_native(struct resolver *resolver, struct span name, struct place place,
		       struct draft *draft)
{
	const struct builtin *const generic = builtin_by_code(draft->attr.type, draft->config[0]);
	struct place from;

	if (!generic || !find_generic_code(resolver->ctx, draft->core, resolver->arena, generic,
					   draft->config, &from)) {
		fault_set(resolver->fault, place,
			  "%.*s needs a native event, and none is known for %s on %s",
			  SPAN_ARGS(name), generic ? generic->name : "this generic event",
			  draft->core->type.name);
		fault_hint(resolver->fault, "name a native event; 'opev list' shows them");
		return -ENOTSUP;
	}
	draft->attr.type = draft->pmu->type;
	memcpy(draft->native.config, draft->config, sizeof(draft->native.config));
	TRACE(resolver, from, "a field needs the native code behind %s, which is %#" PRIx64,
	      generic->name, draft->config[0]);
	return 0;
}

int set_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
	      struct draft *draft)
{
	if (draft->state.name)
		return set_state_field(resolver, name, value, place, draft);

	int result = load_fields(resolver->ctx, draft->core, draft->pmu);
	const struct field *const field = find_field(draft->pmu, name);

	if (result == 0 && attr_is_generic(&draft->attr) && field)
		result = make_native(resolver, name, place, draft);
	if (result == 0 && value && is_on_core(draft))
		result = check_rules(resolver, name, field, place, draft, false);
	if (result == 0)
		result = check_settable(resolver, name, value, place, draft, field);
	if (result != 0)
		return result;
	bits_put(field->bits, draft->config, value);
	draft->touched[field->bits.word] |= field->bits.mask;
	TRACE(resolver, place, "%s=%" PRIu64 " makes %s %#" PRIx64, field->name, value,
	      config_word_names[field->bits.word], draft->config[field->bits.word]);
	return 0;
}

static bool was_set(const struct draft *draft, const struct field *field)
{
	return field && (draft->touched[field->bits.word] & field->bits.mask) == field->bits.mask;
}

static bool is_triggered(const struct rule *rule, const struct draft *draft)
{
	struct span list = span_of(rule->fields), name;

	while (span_next(&list, ',', &name)) {
		const struct field *const field = find_field(draft->pmu, name);

		if (was_set(draft, field) && bits_get(field->bits, draft->config) &&
		    !bits_get(field->bits, draft->native.config))
			return conditions_hold(rule, draft->pmu, draft->config);
	}
	return false;
}

static int set_implied_fields(struct resolver *resolver, struct draft *draft)
{
	LIST_FOR_EACH(struct rule, rule, &draft->core->defs.rules) {
		if (rule->action != RULE_SET || !is_triggered(rule, draft))
			continue;
		TRACE(resolver, rule->place, "%s", rule->reason);
		LIST_FOR_EACH(struct setting, setting, &rule->set) {
			const struct span name = span_of(setting->field);
			int result = 0;

			if (was_set(draft, find_field(draft->pmu, name)))
				WARN(resolver, NOWHERE, "%s is kept as given, although %s",
				     setting->field, rule->reason);
			else
				result = set_field(resolver, name, setting->value, setting->place,
						   draft);
			if (result < 0)
				return result;
		}
	}
	return 0;
}

int settle_fields(struct resolver *resolver, struct draft *draft)
{
	if (!is_on_core(draft) || !(draft->touched[0] | draft->touched[1] | draft->touched[2]))
		return 0;

	int result = set_implied_fields(resolver, draft);

	LIST_FOR_EACH(struct field, field, &draft->pmu->fields)
		if (result == 0 && was_set(draft, field) && bits_get(field->bits, draft->config))
			result = check_rules(resolver, span_of(field->name), field, resolver->place,
					     draft, true);
	return result;
}
