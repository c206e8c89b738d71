/* SPDX-License-Identifier: MIT */
#include "resolve/cores.h"

#include "resolve/finish.h"
#include "resolve/modifiers.h"
#include "resolve/resolve.h"

/* A formula's modes and scheduling apply to each of its operands. */
static int inherit(struct resolver *resolver, const struct draft *formula, struct draft *draft)
{
	draft->attr.pinned |= formula->attr.pinned;
	draft->attr.exclusive |= formula->attr.exclusive;
	draft->attr.exclude_host |= formula->attr.exclude_host;
	draft->attr.exclude_guest |= formula->attr.exclude_guest;
	draft->attr.exclude_idle |= formula->attr.exclude_idle;
	draft->names_its_pmu |= formula->names_its_pmu;
	if (formula->has_precise)
		set_precision(draft, formula->attr.precise_ip);
	if (formula->modes == OPEV_MODE_ALL)
		return 0;
	return narrow_modes(resolver, formula->modes, resolver->place, draft);
}

static int draft_on_core(struct resolver *resolver, const struct subject *subject,
			 struct core *core, struct draft *draft)
{
	int result;

	if (resolver->ctx->core_count > 1)
		TRACE(resolver, NOWHERE, "on %s (%s):", core->pmu->name, core->type.name);
	if (subject->def) {
		draft_start(draft, core);
		result = resolve_def(resolver, subject->def, draft);
	} else {
		result = resolve_text(resolver, core, subject->text, draft);
	}
	if (subject->period)
		draft->attr.sample_period = subject->period;
	if (result == 0 && subject->formula)
		result = inherit(resolver, subject->formula, draft);
	for (const struct tail *tail = subject->tails; result == 0 && tail; tail = tail->outer)
		result = apply_tail(resolver, tail->words, draft);
	return result;
}

static bool are_alike(const struct draft *left, const struct draft *right)
{
	if (left->formula || right->formula)
		return left->formula && right->formula &&
		       strcmp(left->formula->text, right->formula->text) == 0;
	return is_on_core(left) == is_on_core(right) && left->scale == right->scale &&
	       left->modes == right->modes;
}

int refuse_unlike(struct resolver *resolver, const char *name, const struct core *one,
		  const struct core *other)
{
	resolver->cores_differ = true;
	fault_set(resolver->fault, resolver->place,
		  "%s is not the same kind of value on %s and on %s", name, one->pmu->name,
		  other->pmu->name);
	fault_hint(resolver->fault, "choose one, as in %s/%s/", one->pmu->name, name);
	return fault_about(resolver->fault, span_of(name), ENOTSUP);
}

int draft_on_cores(struct resolver *resolver, const struct subject *subject, struct drafts *drafts)
{
	const struct opev_ctx *const ctx = resolver->ctx;
	const size_t core_count = subject->core ? 1 : ctx->core_count;
	const struct fault *first_miss = NULL;
	int miss = -ENOENT;

	drafts->count = 0;
	drafts->skipped_cores = subject->skipped_cores;
	for (size_t i = 0; i < core_count; i++) {
		if (subject->skipped_cores & 1U << i)
			continue;

		struct core *const core = subject->core ? subject->core : ctx->cores[i];
		struct draft *const draft = &drafts->items[drafts->count];
		const int result = draft_on_core(resolver, subject, core, draft);

		if (result < 0 && (core_count == 1 || (result != -ENOENT && result != -ENOLINK)))
			return result;
		if (result < 0)
			drafts->skipped_cores |= 1U << i;
		if (result < 0 && (!first_miss || (miss == -ENOENT && result == -ENOLINK))) {
			first_miss =
				arena_copy(resolver->arena, resolver->fault, sizeof(*first_miss));
			miss = result;
		}
		if (result == 0 && drafts->count && !are_alike(&drafts->items[0], draft))
			return refuse_unlike(resolver, subject->text, drafts->items[0].core, core);
		drafts->count += result == 0 && (!drafts->count || draft->pmu == core->pmu);
	}
	if (!drafts->count && first_miss)
		*resolver->fault = *first_miss;
	return drafts->count ? 0 : miss;
}

static int add_counters(struct resolver *resolver, struct draft *draft, struct opev_term *term)
{
	const int result = finish_draft(resolver, draft);
	struct opev_counter counter = { .attr = draft->attr,
					.ctx = resolver->ctx,
					.core = draft->core,
					.pmu = draft->pmu,
					.native = draft->native,
					.filter = draft->filter,
					.wants_most_precise = draft->wants_most_precise,
					.is_share = draft->term_flags & OPEV_TERM_SHARE };

	if (result < 0)
		return result;
	if (is_on_core(draft)) {
		const bool is_generic = draft->attr.type != draft->pmu->type;

		counter.flags = OPEV_COUNTER_CORE |
				(draft->is_foreign && !is_generic ? OPEV_COUNTER_FOREIGN : 0U);
		/*
		 * Without the PMU's type, the kernel gives a generic event to the big cores
		 * alone.
		 */
		if (is_generic && resolver->ctx->is_hybrid && draft->pmu->in_sysfs)
			counter.attr.config |= (uint64_t)draft->pmu->type << PERF_PMU_TYPE_SHIFT;
	}
	do {
		if (counter.pmu && counter.pmu->is_machine_wide)
			counter.flags = OPEV_COUNTER_MACHINE_WIDE;
		if (counter.pmu && draft->instances.length)
			counter.attr.type = counter.pmu->type;
		if (LIST_ADD(resolver->arena, &term->counters, counter) < 0)
			return FAIL_NO_MEMORY(resolver->fault);
	} while (draft->instances.length &&
		 (counter.pmu = sysfs_next_instance(&resolver->ctx->sysfs, draft->instances,
						    counter.pmu)));
	return 0;
}

int build_term(struct resolver *resolver, const struct subject *subject, struct drafts *drafts,
	       struct opev_term *term)
{
	const struct draft *const first = &drafts->items[0];
	const struct opev_ctx *const ctx = resolver->ctx;

	*term = (struct opev_term){ .name = subject->text };
	for (size_t i = 0; i < drafts->count; i++) {
		const int result = add_counters(resolver, &drafts->items[i], term);

		if (result < 0)
			return result;
	}
	term->modes = first->modes;
	term->flags = first->term_flags;
	term->scale = first->scale;
	if (!ctx->is_hybrid || !is_on_core(first) || subject->core ||
	    (drafts->count == ctx->core_count && ctx->core_count > 1))
		return 0;
	term->flags |= OPEV_TERM_SOME_CORES;
	if (first->names_its_pmu)
		return 0;
	resolver->cores_differ = ctx->core_count > 1;
	fault_set(resolver->fault, NOWHERE, "%s is counted only on some cores, such as those of %s",
		  subject->text, first->pmu->name);
	return keep_warning(resolver);
}
