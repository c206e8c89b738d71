/* SPDX-License-Identifier: MIT */
/* One event of a list, with what the sets and the group above it pass down. */
#include "resolve/walk.h"

#include <inttypes.h>

/* One event: `text` with `tails` on top is resolved, and `spec` says the same to the user. */
struct named_event {
	const char *text, *spec;
	const struct tail *tails;
};

/* Returns the text without OProfile's COUNT, or the same pointer if it has none. */
static const char *cut_count(struct resolver *resolver, const char *text, uint64_t *count)
{
	struct spec spec;

	if (!resolver->is_sampling || parse_spec(resolver, span_of(text), &spec) < 0)
		return text;

	const struct span word = spec_find_count(&spec, count);

	return word.start ? KEEP_PRINTF(resolver, "%.*s%s", (int)(word.start - 1 - text), text,
					word.start + word.length)
			  : text;
}

static int resolve_event(const struct level *level, struct named_event event)
{
	struct resolver *const resolver = level->walk->resolver;
	const char *const ending = level->holder->printed_tails;
	struct subject subject = { .tails = event.tails };
	const char *const name = keep_joined(resolver, event.spec, ending);
	const char *const short_name =
		keep_joined(resolver, cut_count(resolver, event.spec, &subject.period), ending);

	subject.text = cut_count(resolver, event.text, &subject.period);
	if (subject.text != event.text && !subject.period) {
		fault_set(resolver->fault, level->place, "the sampling period of %.255s is 0",
			  name);
		fault_hint(resolver->fault, "the form is NAME:COUNT:MASK:KERNEL:USER");
		return fault_about(resolver->fault, span_of(name), EINVAL);
	}
	resolver->typed = span_of(event.text);
	return plan_add_event(resolver, name, short_name, &subject);
}

static int add_named_event(const struct level *level, struct named_event event)
{
	struct resolver *const resolver = level->walk->resolver;
	const struct mark mark = walk_mark(level);

	if (walk_has_met(level, event.spec))
		return 0;

	const int result = walk_passes_on(level) && event.text[0] != SET_SIGN
				   ? 0
				   : resolve_event(level, event);

	if (result == 0)
		return walk_keep_spec(level, event.spec, false);
	walk_go_back(level, mark);
	if (level->is_member)
		fault_name(resolver->fault, span_of(event.spec));
	return result;
}

static const char *on_core(struct resolver *resolver, const struct core *core, const char *text)
{
	uint64_t count = 0;
	const char *const rest = cut_count(resolver, text, &count);

	return KEEP_PRINTF(resolver, rest == text ? "%s/%s/" : "%s/%s/:%" PRIu64, core->pmu->name,
			   rest, count);
}

/* A member that is not one value for every kind of core is given for each kind that has it. */
static int add_for_cores(const struct level *level, struct named_event event)
{
	struct resolver *const resolver = level->walk->resolver;
	const struct mark mark = walk_mark(level);

	resolver->cores_differ = false;

	int result = add_named_event(level, event);

	if (!resolver->cores_differ || !level->is_member || strchr(event.text, '/'))
		return result;
	walk_go_back(level, mark);
	result = -ENOLINK;
	for (size_t i = 0; i < resolver->ctx->core_count; i++) {
		const struct core *const core = resolver->ctx->cores[i];
		const int tried = add_named_event(
			level,
			(struct named_event){ on_core(resolver, core, event.text),
					      on_core(resolver, core, event.spec), event.tails });

		if (tried < 0 && tried != -ENOENT && tried != -ENOLINK)
			return tried;
		result = tried == 0 ? 0 : result;
	}
	return result;
}

/* A number is a mask for counting, and a period for sampling. For another tool, either will do. */
static int add_for_either_use(const struct level *level, struct named_event event)
{
	struct resolver *const resolver = level->walk->resolver;
	const int counted = add_for_cores(level, event);
	uint64_t count;

	if (!(resolver->flags & RESOLVE_ONLY_EXPANDS) || !counted || counted == -ENOENT ||
	    counted == -ENOLINK || counted == -ENOMEM)
		return counted;

	const struct fault first = *resolver->fault;

	resolver->is_sampling = true;

	const bool has_count = cut_count(resolver, event.text, &count) != event.text;
	const int sampled = add_for_cores(level, event);

	resolver->is_sampling = false;
	if (sampled == 0 || has_count)
		return sampled;
	*resolver->fault = first;
	return counted;
}

/* What follows a name and its masks, pmu/.../, or a probe and its place. */
static struct span find_modifiers(struct opev_ctx *ctx, const struct spec *spec)
{
	struct span tail = spec_tail_after_place(spec), rest = tail;

	for (struct part word; spec->kind == OPEV_SPEC_NAMED && word_next(&rest, &word) &&
			       !is_modifier(ctx, ctx->cores[0], &word);)
		tail = rest;
	return tail;
}

int walk_event(const struct level *level, struct span text)
{
	struct resolver *const resolver = level->walk->resolver;
	const char *suffixes = level->suffixes, *rules = "";
	struct named_event event = { .tails = level->tails };
	struct spec spec;

	if (!*suffixes && !*level->masks && level->tails == level->holder->tails) {
		event.text = event.spec = keep_span(resolver, text);
		return add_for_either_use(level, event);
	}

	int result = parse_spec(resolver, text, &spec);

	/* With no name to put the suffixes on, their rules become modifiers. */
	if (result == 0 && *suffixes && spec.kind != OPEV_SPEC_NAMED) {
		result = print_suffixes(resolver, suffixes, &rules);
		suffixes = "";
	}
	if (result < 0)
		return result;

	const struct span own = find_modifiers(resolver->ctx, &spec);
	const struct tail rule_tail = { span_of(rules), level->tails };
	const char *const name = KEEP_PRINTF(resolver, "%.*s%s", (int)(text.length - own.length),
					     text.start, suffixes);
	const char *const words = KEEP_PRINTF(resolver, "%.*s%s", SPAN_ARGS(own), level->masks);

	event.tails = *rules ? &rule_tail : level->tails;
	event.text = keep_joined(resolver, name, words);
	event.spec =
		keep_joined(resolver, name,
			    print_tails(resolver, &(struct tail){ span_of(words), event.tails },
					level->holder->tails));
	return add_for_either_use(level, event);
}
