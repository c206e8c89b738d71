/* SPDX-License-Identifier: MIT */
#include "inspect/names.h"

#include <inttypes.h>

struct decoder {
	struct opev_ctx *ctx;
	struct arena *arena;
	opev_finding_fn *report;
	void *user;
};

/* Without a text, memory ran out, which the arena remembers. */
static void say(const struct decoder *decoder, enum opev_finding_kind kind, const char *text,
		uint64_t value)
{
	if (text)
		decoder->report(decoder->user, &(struct opev_finding){ kind, text, value });
}

static void say_fields(const struct decoder *decoder, const struct pmu *pmu,
		       const uint64_t config[CONFIG_WORDS])
{
	struct arena *const arena = decoder->arena;
	const char *roles = "";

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
	if (roles && *roles)
		say(decoder, OPEV_FOUND_NOTE,
		    arena_printf(arena,
				 "bits %#" PRIx64 " (%s) are no part of the event: "
				 "the kernel sets them itself",
				 config[0] & field_bits(pmu, 0, true), roles),
		    0);
}

static void say_names(const struct decoder *decoder, const struct names *names)
{
	for (const struct table_item *item = names->exact.first; item; item = item->next)
		say(decoder, OPEV_FOUND_NAME, item->name, 0);
	/* With no config1 to go by, any one of the events that need it would be a guess. */
	if (names->other_config1.count && !names->config[1])
		say(decoder, OPEV_FOUND_NOTE,
		    arena_printf(names->arena,
				 "config1 is needed to tell apart the events with this code, "
				 "such as %s (%zu in all); give it as in "
				 "cpu/config=%#" PRIx64 ",config1=N/",
				 names->other_config1.items[0], names->other_config1.count,
				 names->config[0]),
		    0);
	else if (!names->exact.first && names->nearest)
		say(decoder, OPEV_FOUND_NEAREST, names->nearest, 0);
}

static int decode_counter(const struct decoder *decoder, const struct opev_term *term,
			  const struct opev_counter *counter)
{
	struct opev_ctx *const ctx = decoder->ctx;
	struct names names = { .arena = decoder->arena,
			       .type = counter->attr.type,
			       .modes = term->modes };
	int result = load_fields(ctx, counter->core, counter->pmu);

	if (result < 0)
		return result;
	if (!counter_native_config(counter, names.config)) {
		say(decoder, OPEV_FOUND_NAME, counter_generic(counter)->name, 0);
		return 0;
	}
	if ((counter->flags & OPEV_COUNTER_CORE) && ctx->core_count > 1)
		say(decoder, OPEV_FOUND_PMU, counter->pmu->name, 0);
	if (counter->pmu) {
		say_fields(decoder, counter->pmu, names.config);
		if (names.modes == OPEV_MODE_ALL)
			names.modes = register_modes(counter->pmu, names.config);
		names.config[0] &= ~field_bits(counter->pmu, 0, true);
	}
	if ((result = find_names(ctx, counter->core, counter->pmu, &names)) == 0)
		say_names(decoder, &names);
	return decoder->arena->has_failed ? FAIL_NO_MEMORY(&ctx->fault) : result;
}

/* 0x43f960 and 43f960 are r43f960, unless they are some event's name. */
static int resolve_code(struct opev_ctx *ctx, const char *code, struct opev_plan **out)
{
	const int result = opev_resolve(ctx, code, out);
	char raw[sizeof("r") + 2 * sizeof(uint64_t)];
	uint64_t value;

	if (result != -ENOENT || !parse_number(span_trim(span_of(code)), 16, &value))
		return result;
	snprintf(raw, sizeof(raw), "r%" PRIx64, value);
	return opev_resolve(ctx, raw, out);
}

int opev_decode(struct opev_ctx *ctx, const char *code, opev_finding_fn *report, void *user)
{
	struct opev_plan *plan;
	int result = resolve_code(ctx, code, &plan);

	if (result < 0)
		return result;

	const struct decoder decoder = { ctx, &plan->arena, report, user };
	const struct opev_event *const event = opev_plan_sole_event(plan);

	if (!event || event->formula)
		result = FAIL(&ctx->fault, EINVAL, NOWHERE, "%.255s is a %s, not one code", code,
			      event	       ? "formula"
			      : plan->is_group ? "group"
					       : "set");
	else
		LIST_FOR_EACH(struct opev_counter, counter, &event->terms.items->counters)
			/* The instances of an uncore PMU are all alike. */
			if (result == 0 && (counter == event->terms.items->counters.items ||
					    (counter->flags & OPEV_COUNTER_CORE)))
				result = decode_counter(&decoder, event->terms.items, counter);
	for (size_t i = 0; result == 0 && i < plan->warnings.count; i++)
		say(&decoder, OPEV_FOUND_NOTE, plan->warnings.items[i]->message, 0);
	opev_plan_free(plan);
	return result;
}
