/* SPDX-License-Identifier: MIT */
/* A set's members, of which some may be optional or absent. */
#include "resolve/walk.h"

struct span find_set_name(struct opev_ctx *ctx, const struct spec *spec)
{
	struct span name = spec->head, tail = spec->tail, found = { 0 };
	struct part word;

	for (struct span longer = name; word_next(&tail, &word);) {
		longer.length += 1 + word.text.length;
		if (word.separator == '.' || names_an_event(ctx, longer))
			return found;
	}
	for (size_t stripped = 0; stripped <= MAX_SUFFIXES; stripped++) {
		const struct def *const rule = defs_find_suffix(&ctx->cores[0]->defs, name);

		if (names_an_event(ctx, name))
			return (struct span){ 0 };
		for (size_t i = 0; i < ctx->core_count && !found.length; i++)
			found = defs_find_set(&ctx->cores[i]->defs, name) ? name : found;
		if (!rule)
			break;
		name.length -= suffix_length(rule->item.name, name);
	}
	return found;
}

/* Not for a name that nothing defines, which is a mistake in the set. */
static bool may_be_absent(const struct level *level)
{
	const struct resolver *const resolver = level->walk->resolver;

	return (resolver->flags & OPEV_RESOLVE_ABSENT_MEMBERS) && !level->holder->group.length &&
	       (resolver->lacks_hardware || resolver->lacks_tracefs);
}

static int add_absent(const struct level *level, struct span member)
{
	struct resolver *const resolver = level->walk->resolver;
	const struct opev_diag *const error = fault_keep(resolver->fault, resolver->arena);

	resolver->in_set = true;
	plan_end_item(resolver, keep_span(resolver, member), false, error);
	return error ? 0 : FAIL_NO_MEMORY(resolver->fault);
}

/* Returns 1 if the member is optional and was left out. */
static int add_member(struct level level, const struct def *set, struct span member)
{
	struct resolver *const resolver = level.walk->resolver;
	const bool is_optional = spec_cut_optional(&member), suggested = resolver->suggests;
	const struct mark mark = walk_mark(&level);

	level.place = place_after(set->text_place, (size_t)(member.start - set->text));
	level.is_member = true;
	if (++level.walk->work > MAX_SET_EVENTS)
		return FAIL(resolver->fault, E2BIG, level.place,
			    "a set, with those it uses, may have at most %d members",
			    MAX_SET_EVENTS);
	resolver->suggests &= !is_optional;
	resolver->lacks_hardware = resolver->lacks_tracefs = resolver->lacks_feature = false;

	const int result = walk_spec(&level, member);

	resolver->suggests = suggested;
	if (result != -ENOENT && result != -ENOLINK &&
	    !(is_optional && result == -ENOTSUP && resolver->lacks_feature))
		return result;
	if (!is_optional && !may_be_absent(&level))
		return -ENOLINK;
	walk_go_back(&level, mark);
	if (!is_optional)
		return add_absent(&level, member);
	level.walk->left_out_tracepoints |= resolver->lacks_tracefs;
	fault_prefix(resolver->fault, "left out: ");
	fault_report(resolver->fault, OPEV_NOTE, resolver->trace);
	return 1;
}

int walk_members(const struct level *level, const struct def *set)
{
	struct resolver *const resolver = level->walk->resolver;
	bool has_member = false;
	int result = set->error ? refuse_bad_line(resolver, set)
				: chain_enter(&level->walk->sets, set, resolver->fault);

	if (result < 0)
		return result;
	TRACE(resolver, set->place, "%s is the set %s", set->item.name, set->text);
	for (struct span list = span_of(set->text), member;
	     result >= 0 && spec_next(&list, &member); has_member |= result == 0)
		result = add_member(*level, set, member);
	level->walk->sets.depth--;
	if (result < 0 || has_member)
		return result < 0 ? result : 0;
	resolver->lacks_hardware = true;
	fault_set(resolver->fault, set->place, "no member of %s is available on this machine (%s)",
		  set->item.name, resolver->ctx->cores[0]->type.name);
	fault_hint(resolver->fault, "'opev explain %s' shows what each one lacks", set->item.name);
	return fault_about(resolver->fault, span_of(set->item.name), ENOLINK);
}

int walk_set(struct level level, const struct spec *spec, struct span name)
{
	struct resolver *const resolver = level.walk->resolver;
	struct opev_ctx *const ctx = resolver->ctx;
	const char *masks = "", *modifiers = "";
	const struct def *before = NULL;
	struct span rest = spec->tail;
	int result = 0;

	for (struct part word; word_next(&rest, &word);) {
		const bool modifies =
			is_letters(word.text, OPEV_LETTERS PERF_ONLY_LETTERS) ||
			(!is_position(word.text) && is_modifier(ctx, ctx->cores[0], &word));
		const char **const words = modifies ? &modifiers : &masks;

		*words = KEEP_PRINTF(resolver, "%s:%.*s", *words, SPAN_ARGS(word.text));
	}
	level.masks = keep_joined(resolver, masks, level.masks);
	level.suffixes = KEEP_PRINTF(resolver, "%.*s%s",
				     SPAN_ARGS(span_from(spec->head, name.length)), level.suffixes);

	const struct tail own = { span_of(modifiers), level.tails };

	level.tails = *modifiers ? &own : level.tails;
	level.holder->has_set = true;
	/* Each kind of core may have a line of its own. */
	for (size_t i = 0; result == 0 && i < ctx->core_count; i++) {
		const struct def *const set = defs_find_set(&ctx->cores[i]->defs, name);

		if (set && !(before && before->place.line == set->place.line &&
			     strcmp(before->place.file, set->place.file) == 0))
			result = walk_members(&level, set);
		before = set;
	}
	return result;
}
