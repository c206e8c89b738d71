/* SPDX-License-Identifier: MIT */
#include "resolve/set.h"

#include "resolve/glob.h"
#include "resolve/group.h"
#include "resolve/member.h"

#include <sys/param.h>

struct expansion {
	struct resolver *resolver;
	struct members *members;
	size_t *work; /* members met, even those that were met before */
};

static const struct def *find_set(struct opev_ctx *ctx, size_t core, struct span name)
{
	return defs_find_set(&ctx->cores[core]->defs, name);
}

static bool names_an_event(struct opev_ctx *ctx, struct span name)
{
	for (size_t i = 0; i < ctx->core_count; i++)
		if (defs_find(&ctx->cores[i]->defs, name, 0))
			return true;
	return false;
}

/* The set's name, without suffixes. It has no length if the spec is no set, or an event wins. */
static struct span find_set_name(struct opev_ctx *ctx, const struct spec *spec)
{
	struct span name = spec->head, tail = spec->tail, found = { 0 };
	struct part word;

	if (spec->kind != OPEV_SPEC_NAMED || spec->text.start[0] != SET_SIGN || spec->prefix.length)
		return found;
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
			found = find_set(ctx, i, name) ? name : found;
		if (!rule)
			break;
		name.length -= suffix_length(rule->item.name, name);
	}
	return found;
}

static int keep_member(const struct expansion *self, const char *text, struct place place)
{
	const struct member member = { text, place };

	for (size_t i = 0; text && self->resolver->depth && i < self->members->count; i++)
		if (strcmp(self->members->items[i].text, text) == 0)
			return 0;
	return text && LIST_ADD(self->resolver->arena, self->members, member) == 0
		       ? 0
		       : FAIL_NO_MEMORY(self->resolver->fault);
}

/* Resolves a member on the side. `cores_differ` says that it is no one value for all cores. */
static int try_member(struct resolver *resolver, const char *text, struct place place,
		      bool *cores_differ)
{
	struct spec spec;
	struct resolver aside;
	uint64_t period;
	int result = plan_start(resolver->ctx, &aside);

	if (result < 0)
		return result;
	aside.suggests = resolver->suggests;
	/* A number is a mask for counting, and a period for sampling. Either will do. */
	result = plan_add_plain(&aside, span_of(text), place, "");
	if (result < 0 && result != -ENOENT && result != -ENOLINK && !aside.cores_differ) {
		const struct fault first = *aside.fault;

		aside.is_sampling = true;
		if (plan_add_plain(&aside, span_of(text), place, "") == 0)
			result = 0;
		else if (spec_parse(span_of(text), place, &spec, &(struct fault){ 0 }) < 0 ||
			 !spec_find_count(&spec, &period).start)
			*aside.fault = first;
	}
	*cores_differ = aside.cores_differ;
	resolver->lacks_hardware = aside.lacks_hardware;
	resolver->lacks_tracefs |= aside.lacks_tracefs;
	opev_plan_free(aside.plan);
	return result == -ENOENT ? -ENOLINK : result;
}

/* On a hybrid CPU, such a member gets a value for each kind of core that has it. */
static int add_for_each_core(const struct expansion *self, const char *text, struct place place)
{
	struct resolver *const resolver = self->resolver;
	int result = -ENOLINK;

	for (size_t i = 0; i < resolver->ctx->core_count; i++) {
		const char *const on_core = arena_printf(resolver->arena, "%s/%s/",
							 resolver->ctx->cores[i]->pmu->name, text);
		bool ignored;
		int tried = on_core ? try_member(resolver, on_core, place, &ignored)
				    : FAIL_NO_MEMORY(resolver->fault);

		if (tried == 0)
			result = tried = keep_member(self, on_core, place);
		if (tried < 0 && tried != -ENOLINK)
			return tried;
	}
	return result;
}

static int add_plain(const struct expansion *self, struct span text, struct place place)
{
	struct resolver *const resolver = self->resolver;
	const char *const copy = arena_strndup(resolver->arena, text.start, text.length);
	bool cores_differ = false;
	const int result =
		copy && resolver->depth ? try_member(resolver, copy, place, &cores_differ) : 0;

	if (cores_differ && !strpbrk(copy, "/{"))
		return add_for_each_core(self, copy, place);
	return result < 0 ? result : keep_member(self, copy, place);
}

static int expand(const struct expansion *self, struct span text, struct place place);

/* A set in a group gives its members to the group. */
static int expand_group(const struct expansion *self, struct spec group, struct place place)
{
	struct resolver *const resolver = self->resolver;
	struct members inner = { 0 };
	const char *joined = "";
	struct span member;
	int result = 0;

	while (result == 0 && spec_next(&group.body, &member))
		result = expand(&(struct expansion){ resolver, &inner, self->work }, member,
				place_after(place, (size_t)(member.start - group.text.start)));
	if (result < 0 || !inner.has_set)
		return result < 0 ? result : add_plain(self, group.text, place);
	for (size_t i = 0; joined && i < inner.count && i <= MAX_GROUP_EVENTS; i++) {
		if (inner.items[i].text[0] == '{')
			return FAIL(resolver->fault, EINVAL, inner.items[i].place,
				    "groups cannot be nested, and a set in %.*s holds one",
				    SHORT_ARGS(group.text));
		joined = arena_printf(resolver->arena, "%s%s%s", joined, i ? "," : "",
				      inner.items[i].text);
	}
	if (!joined ||
	    !(joined = arena_printf(resolver->arena, "%.*s{%s}%.*s", SPAN_ARGS(group.head), joined,
				    SPAN_ARGS(group.tail))))
		return FAIL_NO_MEMORY(resolver->fault);
	self->members->has_set = true;
	return add_plain(self, span_of(joined), place);
}

/* Returns 1 if the member is optional and was left out. */
static int expand_member(const struct expansion *self, const struct def *set, struct span member,
			 struct additions additions)
{
	struct resolver *const resolver = self->resolver;
	const struct place place = place_after(set->text_place, (size_t)(member.start - set->text));
	const bool is_optional = spec_cut_optional(&member), suggested = resolver->suggests;
	const char *text;

	if (++*self->work > MAX_SET_EVENTS)
		return FAIL(resolver->fault, E2BIG, place,
			    "a set, with those it uses, may have at most %d members",
			    MAX_SET_EVENTS);
	resolver->place = place;
	resolver->suggests &= !is_optional;

	int result = member_with(resolver, member, additions, &text);

	if (result == 0)
		result = expand(self, span_of(text), place);
	resolver->suggests = suggested;
	if (result != -ENOLINK || !is_optional)
		return result;
	fault_prefix(resolver->fault, "left out: ");
	if (resolver->trace.report)
		fault_report(resolver->fault, OPEV_NOTE, resolver->trace);
	return 1;
}

static int expand_set(const struct expansion *self, const struct def *set,
		      struct additions additions)
{
	struct resolver *const resolver = self->resolver;
	struct span list = span_of(set->error ? "" : set->text), member;
	bool has_member = false;
	int result = set->error ? refuse_bad_line(resolver, set) : enter_def(resolver, set);

	if (result < 0)
		return result;
	TRACE(resolver, set->place, "%s is the set %s", set->item.name, set->text);
	while (result >= 0 && spec_next(&list, &member)) {
		result = expand_member(self, set, member, additions);
		has_member |= result == 0;
	}
	resolver->depth--;
	if (result < 0 || has_member)
		return result < 0 ? result : 0;
	resolver->lacks_hardware = true;
	fault_set(resolver->fault, set->place, "no member of %s is available on this machine (%s)",
		  set->item.name, resolver->ctx->cores[0]->type.name);
	fault_hint(resolver->fault, "'opev explain %s' shows what each one lacks", set->item.name);
	return fault_about(resolver->fault, span_of(set->item.name), ENOLINK);
}

struct matches {
	const struct expansion *expansion;
	struct place place;
};

static int keep_match(const void *user, const char *spec)
{
	const struct matches *const matches = user;

	matches->expansion->members->has_set = true;
	return keep_member(matches->expansion, spec, matches->place);
}

/* A pattern of tracepoints stands for them as a set would. */
static int expand_pattern(const struct expansion *self, const struct spec *spec, struct place place)
{
	struct resolver *const resolver = self->resolver;
	const int found = names_an_event(resolver->ctx, spec->head) ||
					  names_an_event(resolver->ctx, spec->text)
				  ? 0
				  : glob_tracepoints(&resolver->ctx->sysfs, resolver->arena, spec,
						     keep_match, &(struct matches){ self, place });

	return found ? MIN(found, 0) : add_plain(self, spec->text, place);
}

static int expand(const struct expansion *self, struct span text, struct place place)
{
	struct opev_ctx *const ctx = self->resolver->ctx;
	struct spec spec;
	int result = 0;

	/* Bad syntax is reported where the spec is resolved. */
	if ((!memchr(text.start, SET_SIGN, text.length) &&
	     !memchr(text.start, GLOB_SIGN, text.length)) ||
	    spec_parse(text, place, &spec, self->resolver->fault) < 0)
		return add_plain(self, text, place);
	if (spec.kind == OPEV_SPEC_GROUP)
		return expand_group(self, spec, place);
	if (text.start[0] != SET_SIGN)
		return expand_pattern(self, &spec, place);
	if ((result = ctx_load_sets(ctx)) < 0)
		return result;

	const struct span name = find_set_name(ctx, &spec);

	if (!name.length)
		return add_plain(self, text, place);
	self->members->has_set = true;
	/* Each kind of core may have a line of its own. */
	for (size_t i = 0; result == 0 && i < ctx->core_count; i++) {
		const struct def *const set = find_set(ctx, i, name);
		const struct def *const before = i ? find_set(ctx, i - 1, name) : NULL;

		if (set && !(before && before->place.line == set->place.line &&
			     strcmp(before->place.file, set->place.file) == 0))
			result = expand_set(
				self, set,
				(struct additions){ span_from(spec.head, name.length), spec.tail });
	}
	return result;
}

int expand_spec(struct resolver *resolver, struct span text, struct place place,
		struct members *members)
{
	const int result =
		expand(&(struct expansion){ resolver, members, &(size_t){ 0 } }, text, place);

	if (result < 0)
		fault_name(resolver->fault, text);
	return result;
}

int expand_def(struct resolver *resolver, const struct def *def, struct members *members)
{
	return expand_set(&(struct expansion){ resolver, members, &(size_t){ 0 } }, def,
			  (struct additions){ span_of(""), span_of("") });
}
