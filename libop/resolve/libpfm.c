/* SPDX-License-Identifier: MIT */
/* libpfm4 encodes an event and its masks. Modifiers are opev's, so that one set of rules holds. */
#include "resolve/draft.h"
#include "support/attr.h"

#include <inttypes.h>

const struct libpfm_mask *find_libpfm_mask(const struct libpfm_event *event, struct span name)
{
	LIST_FOR_EACH(struct libpfm_mask, mask, &event->masks)
		if (span_matches(name, mask->name))
			return mask;
	return NULL;
}

static bool encode_libpfm_mask(struct resolver *resolver, const struct libpfm_event *event,
			       const struct libpfm_mask *mask, struct libpfm_code *code)
{
	const char *const spec = KEEP_PRINTF(resolver, "%s::%s:%s", event->table->name,
					     event->item.name, mask->name);

	return !libpfm_encode(spec, code);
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
		return REFUSE(resolver, ENOENT,
			      "'%s' is neither a CPU type nor a PMU that libpfm4 knows", name);
	return 0;
}

/* EVENT:MASK:MASK... */
static const char *libpfm_event_name(const struct native *native)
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
static void check_numeric_mask(struct resolver *resolver, const struct libpfm_event *event,
			       uint64_t number, uint64_t config)
{
	struct libpfm_code code;
	uint64_t covered = 0;

	LIST_FOR_EACH(struct libpfm_mask, mask, &event->masks)
		if (encode_libpfm_mask(resolver, event, mask, &code) && !(code.config[0] & ~config))
			covered |= code.config[0];
	if (covered == config)
		return;
	fault_set(resolver->fault, resolver->place,
		  "mask 0x%" PRIx64
		  " is used as given, but no named masks of %s make the same code",
		  number, event->item.name);
	hint_masks(resolver->fault, event, span_of(""));
	keep_warning(resolver);
}

/* Appends the masks among `words` to draft->native.name. */
static int take_masks(struct resolver *resolver, const struct libpfm_event *event,
		      struct words *words, struct draft *draft)
{
	for (size_t i = 0; i < words->all.count; i++) {
		const struct part *const part = &words->all.items[i];
		const struct libpfm_mask *const mask = find_libpfm_mask(event, part->text);
		const bool may_modify = is_modifier(resolver->ctx, draft->core, part);

		if (is_taken(words, i) || (may_modify && !mask))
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
		draft->native.name = KEEP_PRINTF(resolver, "%s:%s", draft->native.name, mask->name);
	}
	return 0;
}

/* An event from a table other than the core's goes where the kernel's type number says. */
static int place_by_type(struct resolver *resolver, uint32_t type, struct draft *draft)
{
	draft->attr.type = type;
	if (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT)
		return 0;
	/* libpfm4 also falls back on the raw type when sysfs lacks the table's PMU. */
	if (type == PERF_TYPE_RAW)
		draft->pmu = patterns_match("perf*", draft->native.libpfm->table->name)
				     ? draft->core->pmu
				     : NULL;
	else
		draft->pmu = attr_is_generic(&draft->attr)
				     ? draft->core->pmu
				     : sysfs_find_type(&resolver->ctx->sysfs, type);
	return draft->pmu ? 0
			  : REFUSE(resolver, ENODEV, "the kernel lists no PMU for %s",
				   draft->native.name);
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
	draft->native.name = KEEP_PRINTF(resolver, number ? "%s::%s:0x%" PRIx64 : "%s::%s",
					 event->table->name, event->item.name, number);
	if (libpfm_read_masks(&resolver->ctx->arena, event) < 0)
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
	if (number)
		check_numeric_mask(resolver, event, number, code.config[0]);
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

/* Sets *out only if the name is shipped, and its bits are not `config`. */
static int find_dispute(struct resolver *resolver, struct core *core, const char *name,
			const uint64_t config[CONFIG_WORDS], const struct def **out)
{
	struct match match = { .target = TARGET_DEF,
			       .def = defs_find(&core->defs, span_of(name),
						core->defs.installed_layer) };
	struct resolver silent = *resolver;
	struct words words = { .taken = 0 };
	struct draft draft;
	const int result = match.def ? 0
				     : catalog_find(&core->catalogs[CATALOG_CORE], span_of(name),
						    &match.def, resolver->fault);

	if (result < 0 || !match.def || match.def->error || match.def->kind != DEF_NATIVE)
		return result;
	silent.trace.report = NULL;
	draft_start(&draft, core);
	if (resolve_native(&silent, &match, &words, &draft) == 0 &&
	    memcmp(draft.config, config, sizeof(draft.config)) != 0)
		*out = match.def;
	return 0;
}

static int dispute_mask(struct resolver *resolver, const struct draft *draft,
			const struct libpfm_mask *mask, const struct libpfm_code *code,
			const struct def **out)
{
	return find_dispute(
		resolver, draft->core,
		KEEP_PRINTF(resolver, "%s:%s", draft->native.libpfm->item.name, mask->name),
		code->config, out);
}

const struct libpfm_mask *find_libpfm_default(struct resolver *resolver,
					      const struct libpfm_event *event,
					      const uint64_t config[CONFIG_WORDS])
{
	struct libpfm_code code;

	LIST_FOR_EACH(struct libpfm_mask, mask, &event->masks)
		if (encode_libpfm_mask(resolver, event, mask, &code) &&
		    memcmp(code.config, config, sizeof(code.config)) == 0)
			return mask;
	return NULL;
}

/* With no mask named, libpfm4 has chosen one. */
static int correct_default(struct resolver *resolver, const struct draft *draft,
			   const struct def **out)
{
	const struct libpfm_mask *const mask =
		find_libpfm_default(resolver, draft->native.libpfm, draft->config);
	struct libpfm_code code;

	memcpy(code.config, draft->config, sizeof(code.config));
	return mask ? dispute_mask(resolver, draft, mask, &code, out) : 0;
}

static int doubt_mixture(struct resolver *resolver, const struct draft *draft, struct span masks)
{
	const struct libpfm_event *const event = draft->native.libpfm;
	struct libpfm_code code;
	int result = 0;

	for (struct span name; result == 0 && span_next(&masks, ':', &name);) {
		const struct libpfm_mask *const mask = find_libpfm_mask(event, name);
		const struct def *disputed = NULL;

		if (mask && encode_libpfm_mask(resolver, event, mask, &code))
			result = dispute_mask(resolver, draft, mask, &code, &disputed);
		if (!disputed)
			continue;
		fault_set(resolver->fault, resolver->place,
			  "libpfm4 combines these masks, but its code for %s (%#" PRIx64
			  ") is not the vendor's",
			  disputed->item.name, code.config[0]);
		fault_hint(resolver->fault, "count each mask alone");
		keep_warning(resolver);
	}
	return result;
}

/*
 * Where libpfm4 and a vendor's list both know a mask, the list's code is the right one. Gives that
 * definition, or NULL. If a disputed mask is mixed with others, none will do, and there is a
 * warning.
 */
static int find_correction(struct resolver *resolver, const struct draft *draft,
			   const struct def **out)
{
	const struct libpfm_event *const event = draft->native.libpfm;
	const char *const name = libpfm_event_name(&draft->native);
	const char *const masks = name + strlen(event->item.name);

	*out = NULL;

	const int result = find_dispute(resolver, draft->core, name, draft->config, out);

	if (result < 0 || *out)
		return result;
	if (!*masks)
		return correct_default(resolver, draft, out);
	return strchr(masks + 1, ':') ? doubt_mixture(resolver, draft, span_of(masks + 1)) : 0;
}

/* A file outranks libpfm4 however the event was spelled: behind a prefix, or in another order. */
int prefer_file(struct resolver *resolver, unsigned layer, struct draft *draft)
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
