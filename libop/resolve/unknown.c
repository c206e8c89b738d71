/* SPDX-License-Identifier: MIT */
#include "resolve/unknown.h"

#include "resolve/words.h"

static void offer_table(struct suggestion *suggestion, const struct table *table)
{
	for (const struct table_item *item = table ? table->first : NULL; item; item = item->next)
		suggestion_offer(suggestion, item->name);
}

static bool suggest_name(struct opev_ctx *ctx, struct core *core, struct suggestion *suggestion)
{
	const struct libpfm_table *const libpfm = core_libpfm(ctx, core);
	const struct builtin *builtin;

	for (size_t i = 0; (builtin = builtin_at(i)); i++) {
		suggestion_offer(suggestion, builtin->name);
		if (builtin->other_name)
			suggestion_offer(suggestion, builtin->other_name);
	}
	offer_table(suggestion, &core->defs.events);
	offer_table(suggestion, &core->defs.sets);
	offer_table(suggestion, libpfm ? &libpfm->events : NULL);
	offer_table(suggestion, sysfs_aliases(&ctx->sysfs));
	return suggestion->best[0];
}

/* Tries the name whole and with each suffix off, then with one of the suffixes mistyped. */
static bool hint_near_name(struct resolver *resolver, struct core *core, struct span name)
{
	struct span stem = name;

	for (size_t stripped = 0, length = 1; length && stripped <= MAX_SUFFIXES; stripped++) {
		struct suggestion suggestion = { .typed = stem };
		const struct def *const elsewhere = table_find(&core->defs.elsewhere, stem);

		if (elsewhere) {
			fault_hint(resolver->fault, "%s:%u defines it only for %s, and this is %s",
				   elsewhere->place.file, elsewhere->place.line,
				   elsewhere->cpus ? elsewhere->cpus : elsewhere->pmu,
				   core->type.name);
			return true;
		}

		const struct def *const suffix = defs_find_suffix(&core->defs, stem);

		length = suffix ? suffix_length(suffix->item.name, stem) : 0;
		if (resolver->suggests && suggest_name(resolver->ctx, core, &suggestion) &&
		    (!length || stripped < MAX_SUFFIXES)) {
			resolver->fault->has_suggestion = true;
			fault_hint(resolver->fault, "did you mean '%s%.*s'?", suggestion.best,
				   SPAN_ARGS(span_from(name, stem.length)));
			return true;
		}
		stem.length -= length;
		if (length && stripped == MAX_SUFFIXES) {
			fault_hint(resolver->fault, "a name may have at most %d suffixes",
				   MAX_SUFFIXES);
			return true;
		}
	}
	for (size_t cut = 1; cut < name.length; cut++) {
		const struct span head = { name.start, cut };
		struct suggestion suggestion = { .typed = span_from(name, cut) };
		const struct libpfm_table *const libpfm = core_libpfm(resolver->ctx, core);

		if (name.start[cut] != '_' ||
		    !(builtin_by_name(head) || table_find(&core->defs.events, head) ||
		      (libpfm && table_find(&libpfm->events, head))))
			continue;
		LIST_FOR_EACH(struct def, suffix, &core->defs.suffixes)
			suggestion_offer(&suggestion, suffix->item.name);
		if (suggestion.best[0]) {
			resolver->fault->has_suggestion = true;
			fault_hint(resolver->fault, "did you mean '%.*s%s'?", SPAN_ARGS(head),
				   suggestion.best);
			return true;
		}
	}
	return false;
}

int refuse_unknown_name(struct resolver *resolver, struct core *core, const char *text)
{
	struct fault *const fault = resolver->fault;
	struct span name = spec_head(span_of(text)), tail = span_of(text + name.length);
	struct part word = { 0 };

	while (word_next(&tail, &word) && word.separator == '.')
		name.length += 1 + word.text.length;

	/* A mistyped builtin has not loaded them, and they are among the suggestions. */
	if (resolver->suggests && core_load_sets(resolver->ctx, core) < 0)
		return -ENOMEM;
	if (defs_find_set(&core->defs, name))
		return FAIL_ABOUT(fault, span_of(text), EINVAL, resolver->place,
				  "%.255s is a set, where one event is needed", text);
	fault_set(fault, resolver->place, "unknown event '%.255s'", text);
	fault_about(fault, span_of(text), ENOENT);
	if (hint_near_name(resolver, core, span_of(text)) ||
	    (text[name.length] && hint_near_name(resolver, core, name)))
		return -ENOENT;

	const bool may_be_tracepoint = text[name.length] &&
				       !tracefs_events(&resolver->ctx->sysfs, resolver->arena) &&
				       !is_modifier(resolver->ctx, core, &word);

	resolver->lacks_hardware |= may_be_tracepoint;
	if (text[0] == SET_SIGN)
		fault_hint(fault, "'opev list @' shows the sets of this CPU (%s)", core->type.name);
	else if (core->libpfm_error == -ELIBACC)
		fault_hint(fault, "libpfm4 could not be loaded, so its events are missing");
	else if (may_be_tracepoint)
		fault_hint(fault, "if it is a tracepoint, /sys/kernel/tracing must be mounted and "
				  "readable, which takes root or the group in its gid= option: "
				  "mount -t tracefs tracefs /sys/kernel/tracing");
	else
		fault_hint(fault, "'opev list' shows the events of this CPU (%s)", core->type.name);
	return -ENOENT;
}
