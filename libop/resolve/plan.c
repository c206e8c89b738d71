/* SPDX-License-Identifier: MIT */
/* A plan's life, and the public view of it. */
#include "resolve/plan.h"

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

static int resolve(struct opev_ctx *ctx, const char *spec, bool is_sampling, struct opev_plan **out)
{
	struct resolver resolver;

	*out = NULL;
	if (plan_start(ctx, &resolver) < 0)
		return -ENOMEM;
	resolver.is_sampling = is_sampling;
	return plan_end(&resolver, plan_add_spec(&resolver, spec), out);
}

int opev_resolve(struct opev_ctx *ctx, const char *spec, struct opev_plan **out)
{
	return resolve(ctx, spec, false, out);
}

int opev_resolve_sampling(struct opev_ctx *ctx, const char *spec, struct opev_plan **out)
{
	return resolve(ctx, spec, true, out);
}

void opev_plan_free(struct opev_plan *plan)
{
	if (plan)
		arena_release(&plan->arena);
}

size_t opev_plan_count(const struct opev_plan *plan)
{
	size_t count = 0;

	LIST_FOR_EACH(struct opev_event, event, &plan->events)
		LIST_FOR_EACH(struct opev_term, term, &event->terms)
			count += term->counters.count;
	return count;
}

int opev_plan_attr(const struct opev_plan *plan, size_t index, struct perf_event_attr *attr,
		   size_t attr_size)
{
	LIST_FOR_EACH(struct opev_event, event, &plan->events)
		LIST_FOR_EACH(struct opev_term, term, &event->terms) {
			if (index >= term->counters.count)
				index -= term->counters.count;
			else if (event->formula || (term->flags & OPEV_TERM_SHARE))
				return -ENOTSUP;
			else
				return opev_counter_attr(&term->counters.items[index], attr,
							 attr_size);
		}
	return -ERANGE;
}

const struct opev_diag *opev_plan_warning(const struct opev_plan *plan, size_t index)
{
	return index < plan->warnings.count ? plan->warnings.items[index] : NULL;
}

const struct opev_event *opev_plan_event(const struct opev_plan *plan, size_t index)
{
	return index < plan->events.count ? &plan->events.items[index] : NULL;
}

const struct opev_term *opev_event_term(const struct opev_event *event, size_t index)
{
	return index < event->terms.count ? &event->terms.items[index] : NULL;
}

const struct opev_counter *opev_term_counter(const struct opev_term *term, size_t index)
{
	return index < term->counters.count ? &term->counters.items[index] : NULL;
}

bool opev_plan_is_group(const struct opev_plan *plan)
{
	return plan->is_group;
}

const char *opev_event_name(const struct opev_event *event)
{
	return event->name;
}

const char *opev_event_unit(const struct opev_event *event)
{
	return event->unit;
}

const char *opev_event_description(const struct opev_event *event)
{
	return event->description;
}

enum opev_source opev_event_source(const struct opev_event *event)
{
	return event->source;
}

bool opev_event_is_pseudo(const struct opev_event *event)
{
	return event->is_pseudo;
}

const char *opev_event_formula(const struct opev_event *event)
{
	return event->formula;
}

uint64_t opev_event_period(const struct opev_event *event)
{
	return event->period;
}

uint64_t opev_event_min_period(const struct opev_event *event)
{
	return event->min_period;
}

const char *opev_term_name(const struct opev_term *term)
{
	return term->name;
}

unsigned opev_term_modes(const struct opev_term *term)
{
	return term->modes;
}

unsigned opev_term_flags(const struct opev_term *term)
{
	return term->flags;
}

double opev_term_scale(const struct opev_term *term)
{
	return term->scale;
}
