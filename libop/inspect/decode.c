/* SPDX-License-Identifier: MIT */
#include "inspect/names.h"

#include <inttypes.h>

struct decoder {
	struct resolver resolver;
	opev_finding_fn *report;
	void *user;
};

static int say(const struct decoder *decoder, enum opev_finding_kind kind, const char *text,
	       uint64_t value)
{
	if (!text)
		return FAIL_NO_MEMORY(decoder->resolver.fault);
	decoder->report(decoder->user, &(struct opev_finding){ kind, text, value });
	return 0;
}

static int say_fields(const struct decoder *decoder, const struct pmu *pmu,
		      const uint64_t config[CONFIG_WORDS])
{
	struct arena *const arena = decoder->resolver.arena;
	const char *roles = "";
	int result = 0;

	LIST_FOR_EACH(struct field, field, &pmu->fields) {
		const uint64_t value = bits_get(field->bits, config);

		/* What config1 means depends on the event, so it is shown whole. */
		if (field->bits.word == 0 && (value || strcmp(field->name, "event") == 0))
			say(decoder, OPEV_FOUND_FIELD, field->name, value);
		if (roles && value && field->role != ROLE_NONE)
			roles = arena_printf(arena, "%s%s%s", roles, *roles ? ", " : "",
					     field->name);
	}
	for (unsigned word = 1; word < CONFIG_WORDS; word++)
		if (config[word])
			say(decoder, OPEV_FOUND_FIELD, config_word_names[word], config[word]);
	if (!roles || *roles)
		result = say(decoder, OPEV_FOUND_NOTE,
			     roles ? arena_printf(arena,
						  "bits %#" PRIx64
						  " (%s) are no part of the event: the kernel "
						  "sets them itself",
						  config[0] & field_bits(pmu, 0, true), roles)
				   : NULL,
			     0);
	return result;
}

static int say_names(const struct decoder *decoder, const struct names *names)
{
	for (const struct table_item *item = names->exact.first; item; item = item->next)
		say(decoder, OPEV_FOUND_NAME, item->name, 0);
	/* With no config1 to go by, any one of the events that need it would be a guess. */
	if (!names->exact.first && names->nearest &&
	    (names->config[1] || !names->other_config1.count))
		say(decoder, OPEV_FOUND_NEAREST, names->nearest, 0);
	if (!names->other_config1.count || names->config[1])
		return 0;
	return say(decoder, OPEV_FOUND_NOTE,
		   arena_printf(names->arena,
				"config1 is needed to tell apart the events with this code, such "
				"as %s (%zu in "
				"all); give it as in cpu/config=%#" PRIx64 ",config1=N/",
				names->other_config1.items[0], names->other_config1.count,
				names->config[0]),
		   0);
}

static int decode_counter(const struct decoder *decoder, const struct opev_term *term,
			  const struct opev_counter *counter)
{
	struct opev_ctx *const ctx = decoder->resolver.ctx;
	struct names names = { .arena = decoder->resolver.arena,
			       .type = counter->attr.type,
			       .modes = term->modes };
	int result = load_fields(ctx, counter->core, counter->pmu);

	if (result < 0)
		return result;
	if (!counter_native_config(counter, names.config))
		return say(decoder, OPEV_FOUND_NAME, counter_generic(counter)->name, 0);
	if ((counter->flags & OPEV_COUNTER_CORE) && ctx->core_count > 1)
		result = say(decoder, OPEV_FOUND_PMU, counter->pmu->name, 0);
	if (result == 0 && counter->pmu) {
		result = say_fields(decoder, counter->pmu, names.config);
		if (names.modes == OPEV_MODE_ALL)
			names.modes = register_modes(counter->pmu, names.config);
		names.config[0] &= ~field_bits(counter->pmu, 0, true);
	}
	if (result == 0)
		result = find_names(ctx, counter->core, counter->pmu, &names);
	return result < 0 ? result : say_names(decoder, &names);
}

/* 0x43f960 and 43f960 are r43f960, unless they are some event's name. */
static int add_code(struct resolver *resolver, const char *code)
{
	const struct span text = span_trim(span_of(code));
	uint64_t value;
	const int result = plan_add_spec(resolver, code, NULL);

	if (result != -ENOENT || !parse_number(text, 16, &value))
		return result;

	const char *const raw = arena_printf(resolver->arena, "r%" PRIx64, value);

	return raw ? plan_add_spec(resolver, raw, NULL) : FAIL_NO_MEMORY(resolver->fault);
}

int opev_decode(struct opev_ctx *ctx, const char *code, opev_finding_fn *report, void *user)
{
	struct decoder decoder = { .report = report, .user = user };

	if (plan_start(ctx, &decoder.resolver) < 0)
		return -ENOMEM;

	struct opev_plan *const plan = decoder.resolver.plan;
	int result = add_code(&decoder.resolver, code);

	if (result == 0 && (!opev_plan_sole_event(plan) || plan->events.items[0].formula))
		result = FAIL(&ctx->fault, EINVAL, NOWHERE, "%.255s is a %s, not one code", code,
			      plan->is_set     ? "set"
			      : plan->is_group ? "group"
					       : "formula");
	for (size_t i = 0; result == 0 && i < plan->events.items[0].terms.items[0].counters.count;
	     i++) {
		const struct opev_term *const term = &plan->events.items[0].terms.items[0];

		/* The instances of an uncore PMU are all alike. */
		if (i == 0 || (term->counters.items[i].flags & OPEV_COUNTER_CORE))
			result = decode_counter(&decoder, term, &term->counters.items[i]);
	}
	for (size_t i = 0; result == 0 && i < plan->warnings.count; i++)
		say(&decoder, OPEV_FOUND_NOTE, plan->warnings.items[i]->message, 0);
	opev_plan_free(plan);
	return result;
}
