/* SPDX-License-Identifier: MIT */
/* From a list to a plan's items, and the groups and patterns on the way. */
#include "base/memstream.h"
#include "resolve/walk.h"

#define GLOB_SIGN '*'

struct mark walk_mark(const struct level *level)
{
	const struct opev_plan *const plan = level->walk->resolver->plan;

	return (struct mark){ plan->items.count, plan->events.count, plan->warnings.count,
			      level->holder->specs.count };
}

void walk_go_back(const struct level *level, struct mark mark)
{
	struct opev_plan *const plan = level->walk->resolver->plan;

	plan->items.count = mark.items;
	plan->events.count = mark.events;
	plan->warnings.count = mark.warnings;
	level->holder->specs.count = mark.specs;
}

bool walk_passes_on(const struct level *level)
{
	return (level->walk->resolver->flags & RESOLVE_ONLY_EXPANDS) && !level->walk->sets.depth;
}

bool walk_has_met(const struct level *level, const char *spec)
{
	for (size_t i = 0; level->walk->sets.depth && i < level->holder->specs.count; i++)
		if (strcmp(level->holder->specs.items[i], spec) == 0)
			return true;
	return false;
}

int walk_keep_spec(const struct level *level, const char *spec, bool is_group)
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
	const struct mark mark = walk_mark(level);
	struct tail own = { group->tail, level->tails };
	const char *const tails = print_tails(resolver, &own, level->holder->tails);
	struct holder holder = { .tails = &own,
				 .printed_tails =
					 keep_joined(resolver, tails, level->holder->printed_tails),
				 .group = group->text };
	struct level inner = *level;
	int result = 0;

	if (level->holder->group.length)
		return FAIL(resolver->fault, EINVAL, level->place,
			    "groups cannot be nested, and a set in %.*s holds one",
			    SHORT_ARGS(level->holder->group));
	/* Another tool's group may have modifiers of that tool's. */
	own.words.length *= !walk_passes_on(level);
	inner.holder = &holder;
	inner.tails = &own;
	inner.is_member = false;
	for (struct span list = group->body, member; result == 0 && spec_next(&list, &member);) {
		inner.place = place_after(level->place, (size_t)(member.start - group->text.start));
		result = walk_spec(&inner, member);
	}
	if (result == 0 && !walk_passes_on(level))
		result = share_scheduling(resolver, mark.events);
	if (result < 0) {
		fault_name(resolver->fault, group->text);
		return result;
	}

	const char *const spec = print_group(level, group, &holder, tails);

	if (!walk_has_met(level, spec))
		return walk_keep_spec(level, spec, true);
	walk_go_back(level, mark);
	return 0;
}

/* ---- Lists ---- */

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
		return walk_event(level, spec->text);

	const struct span pattern = { spec->text.start, spec->text.length - rest.length };
	const char *const *name =
		tracefs_list(&resolver->ctx->sysfs, resolver->arena, keep_span(resolver, pattern));

	if (!name)
		return FAIL_NO_MEMORY(resolver->fault);
	if (!*name)
		return walk_event(level, spec->text);
	level->holder->has_set = true;
	for (; result == 0 && *name; name++)
		result = walk_event(
			level, span_of(KEEP_PRINTF(resolver, "%s%.*s", *name, SPAN_ARGS(rest))));
	return result;
}

int walk_spec(const struct level *level, struct span text)
{
	struct resolver *const resolver = level->walk->resolver;
	struct spec spec;

	resolver->place = level->place;
	resolver->is_weak &= level->holder->group.length > 0;
	if (!text.length || (text.start[0] != SET_SIGN && !memchr(text.start, '{', text.length) &&
			     !memchr(text.start, GLOB_SIGN, text.length)))
		return walk_event(level, text);

	int result = parse_spec(resolver, text, &spec);

	if (spec.kind == OPEV_SPEC_GROUP &&
	    (walk_passes_on(level) ? result == 0 : !spec.head.length))
		return result < 0 ? result : add_group(level, &spec);
	if (result < 0 || spec.kind != OPEV_SPEC_NAMED || spec.prefix.length)
		return walk_event(level, text);
	if (text.start[0] != SET_SIGN)
		return add_pattern(level, &spec);
	if ((result = ctx_load_sets(resolver->ctx)) < 0)
		return result;

	const struct span name = find_set_name(resolver->ctx, &spec);

	return name.length ? walk_set(*level, &spec, name) : walk_event(level, text);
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
	const struct mark mark = walk_mark(&level);

	/* An item's error is shown beside its spec. */
	level.place.column = keeps_going ? 1 : (unsigned)offset + 1;

	const int result = walk_spec(&level, text);

	resolver->has_set |= walk.holder.has_set;
	if (result == 0 && walk.left_out_tracepoints)
		warn_of_tracefs(resolver);
	if (result == 0)
		return 0;
	/* Among several specs, the message must say which one it is about. */
	fault_name(resolver->fault, text);
	if (!keeps_going || result == -ENOMEM)
		return result;
	walk_go_back(&level, mark);

	const struct opev_diag *const error = fault_keep(resolver->fault, resolver->arena);

	resolver->in_set = false;
	plan_end_item(resolver, keep_span(resolver, text), false, error);
	return error ? 0 : FAIL_NO_MEMORY(resolver->fault);
}

int plan_add_list(struct resolver *resolver, const char *list, const char *modifiers,
		  unsigned flags)
{
	const char *const words =
		modifiers && *modifiers ? keep_joined(resolver, ":", modifiers) : "";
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
		return walk_members(&level, def);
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
