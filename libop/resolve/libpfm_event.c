/* SPDX-License-Identifier: MIT */
/* libpfm4 encodes an event and its masks. Modifiers are opev's, so that one set of rules holds. */
#include "resolve/libpfm_event.h"

#include "resolve/terms.h"

#include <inttypes.h>

const struct libpfm_mask *find_libpfm_mask(const struct libpfm_event *event, struct span name)
{
	LIST_FOR_EACH(struct libpfm_mask, mask, &event->masks)
		if (span_matches(name, mask->name))
			return mask;
	return NULL;
}

bool encode_libpfm_mask(struct resolver *resolver, const struct libpfm_event *event,
			const struct libpfm_mask *mask, struct libpfm_code *code)
{
	const char *const spec = arena_printf(resolver->arena, "%s::%s:%s", event->table->name,
					      event->item.name, mask->name);

	return spec && !libpfm_encode(spec, code);
}

int find_other_table(struct resolver *resolver, const char *name, struct libpfm_table **out)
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

const char *libpfm_event_name(const struct native *native)
{
	return native->name + strlen(native->libpfm->table->name) + strlen("::");
}

bool is_other_libpfm_mask(struct resolver *resolver, const struct draft *draft, struct span word)
{
	const struct libpfm_mask *const mask =
		draft->native.libpfm ? find_libpfm_mask(draft->native.libpfm, word) : NULL;
	const struct field *const field = mask ? find_field(draft->pmu, word) : NULL;
	struct libpfm_code code;

	return mask && !(field && encode_libpfm_mask(resolver, draft->native.libpfm, mask, &code) &&
			 bits_get(field->bits, code.config));
}

static void hint_masks(struct fault *fault, const struct libpfm_event *event, struct span typed)
{
	struct suggestion suggestion = { .typed = typed };

	LIST_FOR_EACH(struct libpfm_mask, mask, &event->masks) {
		suggestion_offer(&suggestion, mask->name);
		fault_hint_choice(fault, "its masks are", mask->name);
	}
	fault_suggest(fault, &suggestion);
}

/* libpfm4 takes any number as a mask, and leaves out the flags that go with a named one. */
static int check_numeric_mask(struct resolver *resolver, const struct libpfm_event *event,
			      uint64_t number, uint64_t config)
{
	struct libpfm_code code;
	uint64_t covered = 0;

	LIST_FOR_EACH(struct libpfm_mask, mask, &event->masks)
		if (encode_libpfm_mask(resolver, event, mask, &code) && !(code.config[0] & ~config))
			covered |= code.config[0];
	if (covered == config)
		return 0;
	fault_set(resolver->fault, resolver->place,
		  "mask 0x%" PRIx64
		  " is used as given, but no named masks of %s make the same code",
		  number, event->item.name);
	hint_masks(resolver->fault, event, span_of(""));
	return keep_warning(resolver);
}

/* Appends the masks among `words` to draft->native.name. */
static int take_masks(struct resolver *resolver, const struct libpfm_event *event,
		      struct words *words, struct draft *draft)
{
	for (size_t i = 0; i < words->all.count; i++) {
		const struct part *const part = &words->all.items[i];
		const struct libpfm_mask *const mask = find_libpfm_mask(event, part->text);
		const bool may_modify = is_modifier(resolver->ctx, draft->core, part);

		if (is_taken(words, i) || !draft->native.name || (may_modify && !mask))
			continue;
		if (!mask) {
			fault_set(resolver->fault, place_of(resolver, part->text),
				  "%s has no mask or modifier '%.*s'", event->item.name,
				  SPAN_ARGS(part->text));
			hint_masks(resolver->fault, event, part->text);
			return -ENOENT;
		}
		if (may_modify && words->has_mask)
			continue;
		take_as_mask(words, i);
		draft->about.description = mask->description;
		draft->native.name =
			arena_printf(resolver->arena, "%s:%s", draft->native.name, mask->name);
	}
	return draft->native.name ? 0 : FAIL_NO_MEMORY(resolver->fault);
}

/* An event from a table other than the core's goes where the kernel's type number says. */
static int place_by_type(struct resolver *resolver, uint32_t type, struct draft *draft)
{
	/* That is also what libpfm4 falls back on when sysfs lacks the table's PMU. */
	const bool is_lost = type == PERF_TYPE_RAW &&
			     !patterns_match("perf*", draft->native.libpfm->table->name);

	draft->attr.type = type;
	if (is_lost)
		return FAIL(resolver->fault, ENODEV, resolver->place,
			    "the kernel lists no PMU for %s", draft->native.name);
	if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE || type == PERF_TYPE_RAW) {
		draft->pmu = draft->core->pmu;
		return 0;
	}
	if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT)
		return 0;
	draft->pmu = sysfs_find_type(&resolver->ctx->sysfs, type);
	if (!draft->pmu)
		return FAIL(resolver->fault, ENODEV, resolver->place,
			    "the kernel lists no PMU for %s", draft->native.name);
	return 0;
}

int resolve_libpfm_event(struct resolver *resolver, struct libpfm_event *event, struct words *words,
			 struct draft *draft)
{
	struct libpfm_code code;
	uint64_t number = 0;

	/* OProfile's form needs a mask before the modes, and 0 is what people write for "any". */
	take_numeric_mask(words, &number);
	draft->native.libpfm = event;
	draft->about.description = event->description;
	draft->native.name = arena_printf(resolver->arena, number ? "%s::%s:0x%" PRIx64 : "%s::%s",
					  event->table->name, event->item.name, number);
	if (!draft->native.name || libpfm_read_masks(&resolver->ctx->arena, event) < 0)
		return FAIL_NO_MEMORY(resolver->fault);

	const int result = take_masks(resolver, event, words, draft);

	if (result < 0)
		return result;

	const char *const refusal = libpfm_encode(draft->native.name, &code);

	if (refusal) {
		fault_set(resolver->fault, resolver->place, "libpfm4 cannot encode %s: %s",
			  draft->native.name, refusal);
		hint_masks(resolver->fault, event, span_of(""));
		return fault_about(resolver->fault, span_of(event->item.name), ENODATA);
	}
	if (number && check_numeric_mask(resolver, event, number, code.config[0]) < 0)
		return -ENOMEM;
	memcpy(draft->config, code.config, sizeof(draft->config));
	TRACE(resolver, NOWHERE, "libpfm4 encodes %s as %#" PRIx64, draft->native.name,
	      code.config[0]);

	const struct extra_table *const extra = core_extra_table(draft->core, event->table->name);

	if (extra && extra->pmu)
		return choose_pmu(resolver, span_of(extra->pmu), resolver->place, draft);
	if (!event->table->is_core)
		return place_by_type(resolver, code.type, draft);
	use_core_pmu(draft);
	draft->is_foreign |= event->table != draft->core->libpfm && !event->table->is_present;
	return 0;
}
