/* SPDX-License-Identifier: MIT */
/* Where OProfile's users mean something by a name that the other layers would not give them. */
#include "resolve/draft.h"
#include "support/attr.h"

#include <inttypes.h>

/* Resolves a name with no trace and no warnings, and leaves the fault alone. */
static bool try_name(struct resolver *resolver, struct core *core, const char *text, unsigned layer,
		     struct draft *draft)
{
	const size_t warnings = resolver->plan->warnings.count;
	struct resolver silent = *resolver;
	struct fault ignored;

	silent.trace.report = NULL;
	silent.fault = &ignored;
	silent.suggests = false;
	draft_start(draft, core);

	const bool is_good = resolve_name(&silent, text, layer, NULL, draft) == 0;

	resolver->plan->warnings.count = warnings;
	return is_good;
}

/* The shipped definitions are written for opev's own names. */
static bool is_users_text(const struct resolver *resolver, const struct core *core)
{
	return !resolver->chain.depth ||
	       resolver->chain.defs[resolver->chain.depth - 1]->layer < core->defs.installed_layer;
}

/* A user's line that fails must not fall back to a lower layer. */
static bool is_users_name(struct resolver *resolver, struct core *core, const char *text)
{
	struct resolver silent = *resolver;
	struct fault ignored;
	struct match match;

	silent.fault = &ignored;
	silent.suggests = false;
	return match_name(&silent, core, text, 0, NULL, &match) == 0 &&
	       match.target == TARGET_DEF && match.def->layer < core->defs.installed_layer;
}

int fill_gap(struct resolver *resolver, const char *text, int error, struct draft *draft)
{
	struct core *const core = draft->core;
	const struct span head = spec_head(span_of(text));
	struct draft trial;
	struct mask_set set;

	/* None of OProfile's names has a hyphen, so the kernel's events need not load them. */
	if (error == -ENOMEM || memchr(head.start, '-', head.length) ||
	    !is_users_text(resolver, core) ||
	    !try_name(resolver, core, text, oprofile_layer(core), &trial) ||
	    is_users_name(resolver, core, text))
		return error;
	TRACE(resolver, NOWHERE, "only OProfile has this spelling");
	draft_start(draft, core);

	const int result = resolve_name(resolver, text, oprofile_layer(core), NULL, draft);
	const struct def *const def = draft->native.masked;

	if (result == 0 && def && draft->native.took_default &&
	    find_mask_tables(&core->defs, def, &set, resolver->fault) == 0 &&
	    set.tables[0]->masks.count > 1)
		WARN(resolver, resolver->place, "%s has no mask, and takes OProfile's default, %s",
		     def->item.name, set.tables[0]->default_mask);
	return result;
}

static bool has_native(const struct draft *draft, const uint64_t config[CONFIG_WORDS])
{
	return memcmp(draft->native.config, config, sizeof(draft->native.config)) == 0;
}

void compare_default(struct resolver *resolver, const struct match *match,
		     const struct draft *draft)
{
	const char *const name = keep_span(resolver, match->name);
	struct draft theirs;

	if (match->libpfm->masks.count < 2 || !is_users_text(resolver, draft->core) ||
	    !try_name(resolver, draft->core, name, oprofile_layer(draft->core), &theirs) ||
	    has_native(draft, theirs.native.config))
		return;

	const struct libpfm_mask *const mask =
		find_libpfm_default(resolver, match->libpfm, draft->native.config);

	fault_set(resolver->fault, resolver->place,
		  "%s has no mask, and takes %s (%#" PRIx64 "); in OProfile it is %#" PRIx64, name,
		  mask ? mask->name : "libpfm4's default", draft->native.config[0],
		  theirs.native.config[0]);
	fault_hint(resolver->fault, "name the mask that you mean");
	keep_warning(resolver);
}

/* Whether `text` has the draft's bits: at its bottom, with its own fields, or as a generic event.
 */
static bool has_same_bits(struct resolver *resolver, const struct draft *draft, const char *text,
			  unsigned layer)
{
	struct draft plain;
	struct place from;

	if (!try_name(resolver, draft->core, text, layer, &plain))
		return false;
	if (!attr_is_generic(&plain.attr))
		return has_native(draft, plain.native.config) || has_native(draft, plain.config);

	const struct builtin *const generic = builtin_by_code(plain.attr.type, plain.config[0]);

	return generic &&
	       find_generic_code(resolver->ctx, draft->core, resolver->arena, generic, plain.config,
				 &from) &&
	       has_native(draft, plain.config);
}

/* A line with a table of masks is the same event whichever of them it takes. */
static bool has_same_code(const struct def *def, const struct def *plain)
{
	return def->mask_tables && plain && plain->kind == DEF_NATIVE && !plain->code_is_index &&
	       plain->code == def->code;
}

/* Whether the line that matched is just the event `name`, as opev or as OProfile knows that. */
static bool is_plain_event(struct resolver *resolver, const struct match *match,
			   const struct draft *draft, const char *name)
{
	struct core *const core = draft->core;
	const char *const text = KEEP_PRINTF(resolver, "%s%s", name, match_tail(match).start);

	return has_same_bits(resolver, draft, text, 0) ||
	       has_same_code(match->def, defs_find(&core->defs, span_of(name), 0)) ||
	       has_same_bits(resolver, draft, text, oprofile_layer(core)) ||
	       has_same_code(match->def,
			     table_find(core_oprofile_names(resolver->ctx, core), span_of(name)));
}

const struct def *find_hidden_suffix(struct resolver *resolver, const struct match *match,
				     const struct draft *draft)
{
	const struct defs *const defs = &draft->core->defs;
	const struct def *const def = match->target == TARGET_DEF ? match->def : NULL;

	if (!def || def->kind != DEF_NATIVE || def->code_is_index ||
	    def->layer >= defs->installed_layer)
		return NULL;

	struct span stem = span_of(def->item.name);

	/* In X_EDGE_COUNT_GRP1, the rule that sets a field is not the last. */
	for (const struct def *suffix; (suffix = defs_find_suffix(defs, stem));) {
		const char *const rest = def->item.name + stem.length;

		stem.length -= suffix_length(suffix->item.name, stem);
		if (suffix->changes.fields.count &&
		    is_plain_event(resolver, match, draft,
				   KEEP_PRINTF(resolver, "%.*s%s", SPAN_ARGS(stem), rest)))
			return suffix;
	}
	return NULL;
}
