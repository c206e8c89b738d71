/* SPDX-License-Identifier: MIT */
#include "resolve/resolver.h"

int plan_start(struct opev_ctx *ctx, struct resolver *resolver)
{
	struct arena arena = { 0 };
	struct opev_plan *const plan = arena_alloc(&arena, sizeof(*plan));

	if (!plan)
		return FAIL_NO_MEMORY(&ctx->fault);
	plan->arena = arena;
	*resolver = (struct resolver){ .ctx = ctx,
				       .plan = plan,
				       .arena = &plan->arena,
				       .fault = &ctx->fault,
				       .suggests = !ctx->walks };
	return 0;
}

int plan_end(struct resolver *resolver, int result, struct opev_plan **out)
{
	*out = result == 0 ? resolver->plan : NULL;
	if (result != 0)
		opev_plan_free(resolver->plan);
	return result;
}

int keep_warning(struct resolver *resolver)
{
	struct opev_plan *const plan = resolver->plan;

	for (size_t i = 0; i < plan->warnings.count; i++)
		if (strcmp(plan->warnings.items[i]->message, resolver->fault->message) == 0)
			return 0;
	resolver->fault->diag.severity = OPEV_WARNING;

	const struct opev_diag *const kept = fault_keep(resolver->fault, resolver->arena);

	if (!kept || LIST_ADD(resolver->arena, &plan->warnings, kept) < 0)
		return FAIL_NO_MEMORY(resolver->fault);
	return 0;
}

int refuse_bad_line(struct resolver *resolver, const struct def *def)
{
	fault_restore(resolver->fault, def->error);
	fault_prefix(resolver->fault, "%.255s is defined on a bad line: ", def->item.name);
	return fault_about(resolver->fault, span_of(def->item.name), EINVAL);
}

int enter_def(struct resolver *resolver, const struct def *def)
{
	for (size_t i = 0; i < resolver->depth; i++) {
		if (resolver->chain[i] != def)
			continue;
		fault_set(resolver->fault, def->place, "%s", def->item.name);
		for (size_t j = resolver->depth; j-- > i;)
			fault_prefix(resolver->fault, "%s -> ", resolver->chain[j]->item.name);
		fault_prefix(resolver->fault, "%s is defined in a cycle: ", def->item.name);
		return fault_about(resolver->fault, span_of(def->item.name), ELOOP);
	}
	if (resolver->depth == MAX_BASE_DEPTH)
		return FAIL(resolver->fault, E2BIG, def->place,
			    "definitions may be built on each other at most %d deep",
			    MAX_BASE_DEPTH);
	resolver->chain[resolver->depth++] = def;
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
