/* SPDX-License-Identifier: MIT */
#include "resolve/vendor.h"

#include "resolve/libpfm_event.h"
#include "resolve/native.h"

#include <inttypes.h>

/* Sets *out only if the name is shipped, and its bits are not `config`. */
static int find_dispute(struct resolver *resolver, struct core *core, const char *name,
			const uint64_t config[CONFIG_WORDS], const struct def **out)
{
	struct match match = { .target = TARGET_DEF };
	struct resolver silent = *resolver;
	struct words words;
	struct draft draft;

	if (!name)
		return FAIL_NO_MEMORY(resolver->fault);
	match.def = defs_find(&core->defs, span_of(name), core->defs.installed_layer);

	const int result = match.def ? 0
				     : catalog_find(&core->catalogs[CATALOG_CORE], span_of(name),
						    &match.def, resolver->fault);

	if (result < 0 || !match.def || match.def->error || match.def->kind != DEF_NATIVE)
		return result;
	silent.trace.report = NULL;
	draft_start(&draft, core);
	read_words(&silent, span_of(""), &words);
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
		arena_printf(resolver->arena, "%s:%s", draft->native.libpfm->item.name, mask->name),
		code->config, out);
}

/* With no mask named, libpfm4 has chosen one. */
static int correct_default(struct resolver *resolver, const struct draft *draft,
			   const struct def **out)
{
	const struct libpfm_event *const event = draft->native.libpfm;
	struct libpfm_code code;

	LIST_FOR_EACH(struct libpfm_mask, mask, &event->masks)
		if (encode_libpfm_mask(resolver, event, mask, &code) &&
		    memcmp(code.config, draft->config, sizeof(draft->config)) == 0)
			return dispute_mask(resolver, draft, mask, &code, out);
	return 0;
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
		result = keep_warning(resolver);
	}
	return result;
}

int find_correction(struct resolver *resolver, const struct draft *draft, const struct def **out)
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
