/* SPDX-License-Identifier: MIT */
/* From a list to a plan's items: one walk down its sets, groups and patterns to each event. */
#include "base/memstream.h"
#include "resolve/draft.h"

#include <inttypes.h>

#define GLOB_SIGN '*'

/* What one spec of the caller's list has come to so far, or one group. */
struct holder {
	LIST_OF(const char *) specs;
	const struct tail *tails; /* those that are its own, and so not in its specs */
	const char *printed_tails;
	struct span group; /* empty if it is none */
	bool has_set;
};

struct walk {
	struct resolver *resolver;
	struct holder holder;
	struct chain sets;
	size_t work; /* members met, even those that were met before */
	bool left_out_tracepoints;
};

/* Where the walk is, and what the sets and the group above pass down. */
struct level {
	struct walk *walk;
	struct holder *holder;
	struct place place;
	/* These go with a name: X_USER may have a line of its own, and only X knows its masks. */
	const char *suffixes, *masks;
	const struct tail *tails;
	bool is_member; /* of a set itself, and not of a group in one */
};

/* One event: `text` with `tails` on top is resolved, and `spec` says the same to the user. */
struct named_event {
	const char *text, *spec;
	const struct tail *tails;
};

/* A point that the walk can go back to. */
struct mark {
	size_t items, events, warnings, specs;
};

static int add_spec(const struct level *level, struct span text);

static struct mark mark_here(const struct level *level)
{
	const struct opev_plan *const plan = level->walk->resolver->plan;

	return (struct mark){ plan->items.count, plan->events.count, plan->warnings.count,
			      level->holder->specs.count };
}

static void go_back(const struct level *level, struct mark mark)
{
	struct opev_plan *const plan = level->walk->resolver->plan;

	plan->items.count = mark.items;
	plan->events.count = mark.events;
	plan->warnings.count = mark.warnings;
	level->holder->specs.count = mark.specs;
}

/* opev_expand() looks up only sets and their members: the rest may be another tool's. */
static bool is_passed_on(const struct level *level)
{
	return (level->walk->resolver->flags & RESOLVE_ONLY_EXPANDS) && !level->walk->sets.depth;
}

/* A member is taken once, however often it is named. */
static bool is_repeat(const struct level *level, const char *spec)
{
	for (size_t i = 0; level->walk->sets.depth && i < level->holder->specs.count; i++)
		if (strcmp(level->holder->specs.items[i], spec) == 0)
			return true;
	return false;
}

static int keep_spec(const struct level *level, const char *spec, bool is_group)
{
	struct resolver *const resolver = level->walk->resolver;
	struct holder *const holder = level->holder;

	if (holder->group.length && holder->specs.count == MAX_GROUP_EVENTS)
		return FAIL(resolver->fault, E2BIG, level->place,
			    "a group may have at most %d events", MAX_GROUP_EVENTS);
	if (holder->group.length || level->walk->sets.depth)
		KEEP_IN(resolver, &holder->specs, spec);
	resolver->in_set = level->walk->sets.depth > 0;
	if (!holder->group.length)
		plan_end_item(resolver, spec, is_group, NULL);
	return 0;
}

/* ---- Events ---- */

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

static const char *joined(struct resolver *resolver, const char *start, const char *end)
{
	return *end ? KEEP_PRINTF(resolver, "%s%s", start, end) : start;
}

static int resolve_event(const struct level *level, struct named_event event)
{
	struct resolver *const resolver = level->walk->resolver;
	const char *const ending = level->holder->printed_tails;
	struct subject subject = { .tails = event.tails };
	const char *const name = joined(resolver, event.spec, ending);
	const char *const short_name =
		joined(resolver, cut_count(resolver, event.spec, &subject.period), ending);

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
	const struct mark mark = mark_here(level);

	if (is_repeat(level, event.spec))
		return 0;

	const int result =
		is_passed_on(level) && event.text[0] != SET_SIGN ? 0 : resolve_event(level, event);

	if (result == 0)
		return keep_spec(level, event.spec, false);
	go_back(level, mark);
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
	const struct mark mark = mark_here(level);

	resolver->cores_differ = false;

	int result = add_named_event(level, event);

	if (!resolver->cores_differ || !level->is_member || strchr(event.text, '/'))
		return result;
	go_back(level, mark);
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

static int add_event(const struct level *level, struct span text)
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
	event.text = joined(resolver, name, words);
	event.spec = joined(resolver, name,
			    print_tails(resolver, &(struct tail){ span_of(words), event.tails },
					level->holder->tails));
	return add_for_either_use(level, event);
}

/* ---- Groups ---- */

/* The kernel takes pinned and exclusive from a group's leader only. */
static int share_scheduling(struct resolver *resolver, size_t first)
{
	const struct perf_event_attr *leader = NULL;

	for (size_t index = first; index < resolver->plan->events.count; index++) {
		const struct opev_event *const event = &resolver->plan->events.items[index];

		LIST_FOR_EACH(struct opev_term, term, &event->terms)
			for (size_t i = 0; i < term->counters.count; i++) {
				struct perf_event_attr *const attr = &term->counters.items[i].attr;

				leader = leader ? leader : attr;
				if (attr->pinned > leader->pinned ||
				    attr->exclusive > leader->exclusive) {
					fault_set(resolver->fault, NOWHERE,
						  "%s is %s, which a member of a group cannot be",
						  event->name,
						  attr->pinned > leader->pinned ? "pinned"
										: "exclusive");
					fault_hint(resolver->fault,
						   "put the modifier on the group, "
						   "as in {a,b}:D or {a,b}:e");
					return -EINVAL;
				}
				attr->pinned = leader->pinned;
				attr->exclusive = leader->exclusive;
			}
	}
	return 0;
}

static const char *print_group(const struct level *level, const struct spec *group,
			       const struct holder *holder, const char *tails)
{
	struct resolver *const resolver = level->walk->resolver;
	const char *text = keep_span(resolver, group->head);

	if (!holder->has_set && !level->walk->sets.depth)
		return keep_span(resolver, group->text);
	for (size_t i = 0; i < holder->specs.count; i++)
		text = KEEP_PRINTF(resolver, "%s%c%s", text, i ? ',' : '{', holder->specs.items[i]);
	return KEEP_PRINTF(resolver, "%s}%s", text, tails);
}

static int add_group(const struct level *level, const struct spec *group)
{
	struct resolver *const resolver = level->walk->resolver;
	const struct mark mark = mark_here(level);
	struct tail own = { group->tail, level->tails };
	const char *const tails = print_tails(resolver, &own, level->holder->tails);
	struct holder holder = { .tails = &own,
				 .printed_tails =
					 joined(resolver, tails, level->holder->printed_tails),
				 .group = group->text };
	struct level inner = *level;
	int result = 0;

	if (level->holder->group.length)
		return FAIL(resolver->fault, EINVAL, level->place,
			    "groups cannot be nested, and a set in %.*s holds one",
			    SHORT_ARGS(level->holder->group));
	/* Another tool's group may have modifiers of that tool's. */
	own.words.length *= !is_passed_on(level);
	inner.holder = &holder;
	inner.tails = &own;
	inner.is_member = false;
	for (struct span list = group->body, member; result == 0 && spec_next(&list, &member);) {
		inner.place = place_after(level->place, (size_t)(member.start - group->text.start));
		result = add_spec(&inner, member);
	}
	if (result == 0 && !is_passed_on(level))
		result = share_scheduling(resolver, mark.events);
	if (result < 0) {
		fault_name(resolver->fault, group->text);
		return result;
	}

	const char *const spec = print_group(level, group, &holder, tails);

	if (!is_repeat(level, spec))
		return keep_spec(level, spec, true);
	go_back(level, mark);
	return 0;
}

/* ---- Sets and patterns ---- */

/* The set's name, without suffixes. It has no length if the spec is no set, or an event wins. */
static struct span find_set_name(struct opev_ctx *ctx, const struct spec *spec)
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
	const struct mark mark = mark_here(&level);

	level.place = place_after(set->text_place, (size_t)(member.start - set->text));
	level.is_member = true;
	if (++level.walk->work > MAX_SET_EVENTS)
		return FAIL(resolver->fault, E2BIG, level.place,
			    "a set, with those it uses, may have at most %d members",
			    MAX_SET_EVENTS);
	resolver->suggests &= !is_optional;
	resolver->lacks_hardware = resolver->lacks_tracefs = resolver->lacks_feature = false;

	const int result = add_spec(&level, member);

	resolver->suggests = suggested;
	if (result != -ENOENT && result != -ENOLINK &&
	    !(is_optional && result == -ENOTSUP && resolver->lacks_feature))
		return result;
	if (!is_optional && !may_be_absent(&level))
		return -ENOLINK;
	go_back(&level, mark);
	if (!is_optional)
		return add_absent(&level, member);
	level.walk->left_out_tracepoints |= resolver->lacks_tracefs;
	fault_prefix(resolver->fault, "left out: ");
	fault_report(resolver->fault, OPEV_NOTE, resolver->trace);
	return 1;
}

static int add_members(const struct level *level, const struct def *set)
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

static int add_set(struct level level, const struct spec *spec, struct span name)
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
	level.masks = joined(resolver, masks, level.masks);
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
			result = add_members(&level, set);
		before = set;
	}
	return result;
}

/* A pattern, as in sched:*, stands for the tracepoints that it matches as a set would. */
static int add_pattern(const struct level *level, const struct spec *spec)
{
	struct resolver *const resolver = level->walk->resolver;
	struct span rest = spec->tail;
	struct part word;
	int result = 0;

	if (!word_next(&rest, &word) || word.separator != ':' ||
	    !memchr(spec->text.start, GLOB_SIGN, spec->text.length - rest.length) ||
	    names_an_event(resolver->ctx, spec->head) || names_an_event(resolver->ctx, spec->text))
		return add_event(level, spec->text);

	const struct span pattern = { spec->text.start, spec->text.length - rest.length };
	const char *const *name =
		tracefs_list(&resolver->ctx->sysfs, resolver->arena, keep_span(resolver, pattern));

	if (!name)
		return FAIL_NO_MEMORY(resolver->fault);
	if (!*name)
		return add_event(level, spec->text);
	level->holder->has_set = true;
	for (; result == 0 && *name; name++)
		result = add_event(
			level, span_of(KEEP_PRINTF(resolver, "%s%.*s", *name, SPAN_ARGS(rest))));
	return result;
}

/* ---- Lists ---- */

static int add_spec(const struct level *level, struct span text)
{
	struct resolver *const resolver = level->walk->resolver;
	struct spec spec;

	resolver->place = level->place;
	resolver->is_weak &= level->holder->group.length > 0;
	if (!text.length || (text.start[0] != SET_SIGN && !memchr(text.start, '{', text.length) &&
			     !memchr(text.start, GLOB_SIGN, text.length)))
		return add_event(level, text);

	int result = parse_spec(resolver, text, &spec);

	if (spec.kind == OPEV_SPEC_GROUP && (is_passed_on(level) ? result == 0 : !spec.head.length))
		return result < 0 ? result : add_group(level, &spec);
	if (result < 0 || spec.kind != OPEV_SPEC_NAMED || spec.prefix.length)
		return add_event(level, text);
	if (text.start[0] != SET_SIGN)
		return add_pattern(level, &spec);
	if ((result = ctx_load_sets(resolver->ctx)) < 0)
		return result;

	const struct span name = find_set_name(resolver->ctx, &spec);

	return name.length ? add_set(*level, &spec, name) : add_event(level, text);
}

static struct level start_walk(struct walk *walk, struct resolver *resolver,
			       const struct tail *tails)
{
	*walk = (struct walk){ resolver, .holder.tails = tails,
			       .holder.printed_tails = tails ? tails->words.start : "" };
	return (struct level){ walk, &walk->holder, .suffixes = "", .masks = "", .tails = tails };
}

/* Unlike an event that the CPU lacks, this is for the user to mend. */
static void warn_of_tracefs(struct resolver *resolver)
{
	struct opev_plan *const plan = resolver->plan;

	fault_set(resolver->fault, NOWHERE, "a set's tracepoints are left out");
	fault_hint(resolver->fault, TRACEFS_HINT);
	if (resolver->flags & RESOLVE_ONLY_EXPANDS)
		fault_report(resolver->fault, OPEV_WARNING, resolver->ctx->reporter);

	keep_warning(resolver);
	if (plan->items.count)
		plan->items.items[plan->items.count - 1].warnings.count = plan->warnings.count;
}

static int add_listed(struct resolver *resolver, struct span text, size_t offset,
		      const struct tail *tails)
{
	const bool keeps_going = resolver->flags & OPEV_RESOLVE_KEEP_GOING;
	struct walk walk;
	struct level level = start_walk(&walk, resolver, tails);
	const struct mark mark = mark_here(&level);

	/* An item's error is shown beside its spec. */
	level.place.column = keeps_going ? 1 : (unsigned)offset + 1;

	const int result = add_spec(&level, text);

	resolver->has_set |= walk.holder.has_set;
	if (result == 0 && walk.left_out_tracepoints)
		warn_of_tracefs(resolver);
	if (result == 0)
		return 0;
	/* Among several specs, the message must say which one it is about. */
	fault_name(resolver->fault, text);
	if (!keeps_going || result == -ENOMEM)
		return result;
	go_back(&level, mark);

	const struct opev_diag *const error = fault_keep(resolver->fault, resolver->arena);

	resolver->in_set = false;
	plan_end_item(resolver, keep_span(resolver, text), false, error);
	return error ? 0 : FAIL_NO_MEMORY(resolver->fault);
}

int plan_add_list(struct resolver *resolver, const char *list, const char *modifiers,
		  unsigned flags)
{
	const char *const words = modifiers && *modifiers ? joined(resolver, ":", modifiers) : "";
	const struct tail tail = { span_of(words), NULL };
	struct span rest = span_of(list), text = span_trim(rest);
	int result = 0;

	resolver->is_sampling = flags & OPEV_RESOLVE_SAMPLING;
	resolver->flags = flags;
	while (result == 0 && rest.start) {
		if (flags & OPEV_RESOLVE_LIST)
			spec_next(&rest, &text);
		else
			rest.start = NULL;
		result = add_listed(resolver, text, (size_t)(text.start - list),
				    *words ? &tail : NULL);
	}
	return result;
}

int plan_add_def(struct resolver *resolver, struct core *core, const struct def *def)
{
	const char *const name = def->item.name;
	struct walk walk;
	const struct level level = start_walk(&walk, resolver, NULL);

	resolver->place = def->place;
	resolver->flags = def->kind == DEF_SET ? RESOLVE_ONLY_EXPANDS : 0;
	if (def->kind == DEF_SET)
		return add_members(&level, def);
	return plan_add_event(resolver, name, name,
			      &(struct subject){ .text = name, .def = def, .core = core });
}

int opev_resolve_narrowed(struct opev_ctx *ctx, const char *spec, const char *modifiers,
			  unsigned flags, struct opev_plan **out)
{
	struct resolver resolver;
	const int result = plan_start(ctx, &resolver);

	return plan_end(&resolver,
			result < 0 ? result : plan_add_list(&resolver, spec, modifiers, flags),
			out);
}

int opev_resolve(struct opev_ctx *ctx, const char *spec, struct opev_plan **out)
{
	return opev_resolve_narrowed(ctx, spec, NULL, 0, out);
}

int opev_expand(struct opev_ctx *ctx, const char *list, char **out)
{
	size_t size;
	FILE *const stream = open_memstream(out, &size);
	struct opev_plan *plan = NULL;
	int result = 0;

	if (stream && !strchr(list, SET_SIGN) && !strchr(list, GLOB_SIGN))
		fputs(list, stream);
	else if (stream)
		result = opev_resolve_narrowed(ctx, list, NULL,
					       OPEV_RESOLVE_LIST | RESOLVE_ONLY_EXPANDS, &plan);
	for (size_t i = 0; plan && opev_plan_item(plan, i); i++)
		fprintf(stream, "%s%s", i ? "," : "", opev_plan_item(plan, i)->spec);
	opev_plan_free(plan);
	result = text_close(stream, result, out);
	return result == -ENOMEM ? FAIL_NO_MEMORY(&ctx->fault) : result;
}
