/* SPDX-License-Identifier: MIT */
/* A plan in the making: its items, its warnings, and where its faults are. */
#include "resolve/resolver.h"
#include "support/doubts.h"

int plan_start(struct opev_ctx *ctx, struct resolver *resolver)
{
	struct arena arena = { 0 };
	struct opev_plan *const plan = arena_alloc(&arena, sizeof(*plan));

	*resolver = (struct resolver){ ctx, plan, .fault = &ctx->fault, .suggests = !ctx->walks };
	if (!plan)
		return FAIL_NO_MEMORY(&ctx->fault);
	plan->arena = arena;
	resolver->arena = &plan->arena;
	return 0;
}

/* The plan's lists move as they grow, so until its end an item's counts say where its share ends.
 */
void plan_end_item(struct resolver *resolver, const char *spec, bool is_group,
		   const struct opev_diag *error)
{
	struct opev_plan *const plan = resolver->plan;
	const struct opev_plan item = { .spec = spec,
					.error = error,
					.events.count = plan->events.count,
					.warnings.count = plan->warnings.count,
					.is_group = is_group,
					.in_set = resolver->in_set,
					.is_weak = resolver->is_weak };

	KEEP_IN(resolver, &plan->items, item);
}

int plan_end(struct resolver *resolver, int result, struct opev_plan **out)
{
	struct opev_plan *const plan = resolver->plan;

	if (!plan || plan->lacks_memory)
		result = FAIL_NO_MEMORY(resolver->fault);
	*out = result == 0 ? plan : NULL;
	if (result != 0) {
		opev_plan_free(plan);
		return result;
	}
	for (size_t i = 0, events = 0, warnings = 0; i < plan->items.count; i++) {
		struct opev_plan *const item = &plan->items.items[i];

		if ((item->events.count -= events))
			item->events.items = plan->events.items + events;
		if ((item->warnings.count -= warnings))
			item->warnings.items = plan->warnings.items + warnings;
		events += item->events.count;
		warnings += item->warnings.count;
	}
	if (plan->items.count == 1 && !resolver->has_set) {
		plan->items.items->arena = plan->arena;
		*plan = *plan->items.items;
	}
	return 0;
}

const char *kept_text(const struct resolver *resolver, const char *text)
{
	resolver->plan->lacks_memory |= !text;
	return text ? text : "";
}

const char *keep_span(const struct resolver *resolver, struct span text)
{
	return kept_text(resolver, arena_strndup(resolver->arena, text.start, text.length));
}

const char *keep_joined(struct resolver *resolver, const char *start, const char *end)
{
	return *end ? KEEP_PRINTF(resolver, "%s%s", start, end) : start;
}

void keep_warning(struct resolver *resolver)
{
	struct opev_plan *const plan = resolver->plan;
	const size_t items = plan->items.count;

	doubts_add(resolver->arena, &resolver->doubts,
		   DOUBT("definition", resolver->fault->message, NULL));
	for (size_t i = items ? plan->items.items[items - 1].warnings.count : 0;
	     i < plan->warnings.count; i++)
		if (strcmp(plan->warnings.items[i]->message, resolver->fault->message) == 0)
			return;
	resolver->fault->diag.severity = OPEV_WARNING;

	const struct opev_diag *const kept = fault_keep(resolver->fault, resolver->arena);

	plan->lacks_memory |= !kept || LIST_ADD(resolver->arena, &plan->warnings, kept) < 0;
}

int refuse_bad_line(struct resolver *resolver, const struct def *def)
{
	fault_restore(resolver->fault, def->error);
	fault_prefix(resolver->fault, "%.255s is defined on a bad line: ", def->item.name);
	return fault_about(resolver->fault, span_of(def->item.name), EINVAL);
}

int chain_enter(struct chain *chain, const struct def *def, struct fault *fault)
{
	for (size_t i = 0; i < chain->depth; i++) {
		if (chain->defs[i] != def)
			continue;
		fault_set(fault, def->place, "%s", def->item.name);
		for (size_t j = chain->depth; j-- > i;)
			fault_prefix(fault, "%s -> ", chain->defs[j]->item.name);
		fault_prefix(fault, "%s is defined in a cycle: ", def->item.name);
		return fault_about(fault, span_of(def->item.name), ELOOP);
	}
	if (chain->depth == MAX_BASE_DEPTH)
		return FAIL(fault, E2BIG, def->place,
			    "definitions may be built on each other at most %d deep",
			    MAX_BASE_DEPTH);
	chain->defs[chain->depth++] = def;
	return 0;
}

struct place place_of(const struct resolver *resolver, struct span piece)
{
	const uintptr_t offset = (uintptr_t)piece.start - (uintptr_t)resolver->typed.start;

	return resolver->place.file || offset > resolver->typed.length
		       ? resolver->place
		       : place_after(resolver->place, offset);
}

int blame(struct resolver *resolver, struct span piece, int error)
{
	struct opev_diag *const diag = &resolver->fault->diag;

	if (!diag->file && diag->column)
		diag->column = place_of(resolver, piece).column;
	return error;
}

bool names_an_event(struct opev_ctx *ctx, struct span name)
{
	for (size_t i = 0; i < ctx->core_count; i++)
		if (defs_find(&ctx->cores[i]->defs, name, 0))
			return true;
	return false;
}
