/* SPDX-License-Identifier: MIT */
/* Builds a plan's events from drafts: across kinds of core and through formulas. */
#include "resolve/plan.h"

/* What to resolve: a spec on every kind of core, or a definition on one. */
struct subject {
	const char *text;
	const char *group_modifiers; /* may be NULL */
	const struct def *def;
	struct core *core;
	const struct draft *formula; /* the formula whose operand this is, or NULL */
	uint64_t period;
	unsigned skipped_cores; /* a bit for each kind of core that the formula is not for */
};

struct drafts {
	struct draft items[MAX_CORE_TYPES];
	size_t count;
	unsigned skipped_cores;
};

struct expansion {
	struct resolver *resolver;
	struct opev_event *event;
	const struct draft *formula;
	struct core *core;
	unsigned skipped_cores;
};

static int add_operand(struct resolver *resolver, struct opev_event *event,
		       const struct subject *subject);

/* A formula's modes and scheduling apply to each of its operands. */
static int inherit(struct resolver *resolver, const struct draft *formula, struct draft *draft)
{
	draft->pinned |= formula->pinned;
	draft->exclusive |= formula->exclusive;
	draft->exclude_host |= formula->exclude_host;
	draft->exclude_guest |= formula->exclude_guest;
	draft->exclude_idle |= formula->exclude_idle;
	draft->precise = formula->has_precise ? formula->precise : draft->precise;
	if (formula->modes == OPEV_MODE_ALL)
		return 0;
	return narrow_modes(resolver, formula->modes, resolver->place, draft);
}

static int draft_on_core(struct resolver *resolver, const struct subject *subject,
			 struct core *core, struct draft *draft)
{
	struct parts parts;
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
		draft->period = subject->period;
	if (result == 0 && subject->formula)
		result = inherit(resolver, subject->formula, draft);
	if (result < 0 || !subject->group_modifiers)
		return result;
	result = split_parts(resolver, subject->group_modifiers, &parts);
	return result < 0 ? result : apply_modifiers(resolver, &parts, draft);
}

static bool are_alike(const struct draft *left, const struct draft *right)
{
	if (left->formula || right->formula)
		return left->formula && right->formula &&
		       strcmp(left->formula->text, right->formula->text) == 0;
	return is_on_core(left) == is_on_core(right) && left->scale == right->scale &&
	       left->modes == right->modes;
}

static int refuse_unlike(struct resolver *resolver, const char *name, const struct core *one,
			 const struct core *other)
{
	fault_set(resolver->fault, resolver->place,
		  "%s is not the same kind of value on %s and on %s", name, one->pmu->name,
		  other->pmu->name);
	fault_hint(resolver->fault, "choose one, as in %s/%s/", one->pmu->name, name);
	return -ENOTSUP;
}

/* A draft for each kind of core that has the event; just one if it is on no core's PMU. */
static int draft_on_cores(struct resolver *resolver, const struct subject *subject,
			  struct drafts *drafts)
{
	const struct opev_ctx *const ctx = resolver->ctx;
	const size_t core_count = subject->core ? 1 : ctx->core_count;
	const struct opev_diag *first_miss = NULL;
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
			first_miss = fault_keep(resolver->fault, resolver->arena);
			miss = result;
		}
		if (result == 0 && drafts->count && !are_alike(&drafts->items[0], draft))
			return refuse_unlike(resolver, subject->text, drafts->items[0].core, core);
		drafts->count += result == 0 && (!drafts->count || draft->pmu == core->pmu);
	}
	if (!drafts->count && first_miss)
		fault_restore(resolver->fault, first_miss);
	return drafts->count ? 0 : miss;
}

static int add_counters(struct resolver *resolver, struct draft *draft, struct opev_term *term)
{
	struct opev_counter counter = { .ctx = resolver->ctx,
					.core = draft->core,
					.pmu = draft->pmu,
					.native_name = draft->native_name,
					.native_source = draft->native_source,
					.is_generated = draft->is_generated };
	const int result = finish_draft(resolver, draft, &counter.attr);

	if (result < 0)
		return result;
	memcpy(counter.native, draft->native, sizeof(counter.native));
	counter.is_share = draft->term_flags & OPEV_TERM_SHARE;
	if (is_on_core(draft)) {
		const bool is_generic = draft->type != draft->pmu->type;

		counter.flags = OPEV_COUNTER_CORE |
				(draft->is_foreign && !is_generic ? OPEV_COUNTER_FOREIGN : 0U);
		/* Without the PMU's type, the kernel gives a generic event to the big cores alone.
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

static int build_term(struct resolver *resolver, const struct subject *subject,
		      struct drafts *drafts, struct opev_term *term)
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
	fault_set(resolver->fault, NOWHERE, "%s is counted only on some cores, such as those of %s",
		  subject->text, first->pmu->name);
	return keep_warning(resolver);
}

static bool same_term(const struct opev_term *left, const struct opev_term *right)
{
	if (left->counters.count != right->counters.count || left->modes != right->modes ||
	    left->scale != right->scale)
		return false;
	for (size_t i = 0; i < left->counters.count; i++) {
		const void *const left_attr = &left->counters.items[i].attr;

		if (memcmp(left_attr, &right->counters.items[i].attr,
			   sizeof(struct perf_event_attr)) != 0)
			return false;
	}
	return true;
}

static int add_step(struct resolver *resolver, struct opev_event *event, struct step step)
{
	if (event->steps.count == MAX_FORMULA_STEPS)
		return FAIL(
			resolver->fault, E2BIG, resolver->place,
			"a formula, with those it uses, may have at most %d operands and operators",
			MAX_FORMULA_STEPS);
	return LIST_ADD(resolver->arena, &event->steps, step) < 0 ? FAIL_NO_MEMORY(resolver->fault)
								  : 0;
}

static int expand_step(void *user, const struct formula_step *step)
{
	const struct expansion *const expansion = user;
	struct resolver *const resolver = expansion->resolver;

	if (step->kind != STEP_OPERAND)
		return add_step(resolver, expansion->event,
				(struct step){ .kind = step->kind, .constant = step->constant });

	const struct subject operand = {
		.text = arena_strndup(resolver->arena, step->operand.start, step->operand.length),
		.core = expansion->core,
		.formula = expansion->formula,
		.skipped_cores = expansion->skipped_cores,
	};

	if (!operand.text)
		return FAIL_NO_MEMORY(resolver->fault);
	resolver->place = step->place;

	const int result = add_operand(resolver, expansion->event, &operand);

	if (result == -ENOENT && strchr(operand.text, '-') && !strchr(operand.text, '/') &&
	    !(resolver->fault->diag.hint && strstr(resolver->fault->hint, "did you mean")))
		fault_hint(resolver->fault, "to subtract, put blanks around the '-'");
	return result == -ENOENT ? -ENOLINK : result;
}

static int expand_formula(struct resolver *resolver, struct opev_event *event,
			  const struct drafts *drafts, struct core *core)
{
	const struct draft *const draft = &drafts->items[0];
	struct expansion expansion = { resolver, event, draft, core, drafts->skipped_cores };
	const struct place outer = resolver->place;
	int result = enter_def(resolver, draft->formula);

	if (result < 0)
		return result;
	result = formula_parse(draft->formula->text, draft->formula->text_place, expand_step,
			       &expansion, resolver->fault);
	if (result == 0 && draft->scale != 1) {
		result = add_step(resolver, event,
				  (struct step){ .kind = STEP_CONSTANT, .constant = draft->scale });
		if (result == 0)
			result = add_step(resolver, event, (struct step){ .kind = STEP_MULTIPLY });
	}
	resolver->place = outer;
	resolver->depth--;
	return result;
}

static int add_operand(struct resolver *resolver, struct opev_event *event,
		       const struct subject *subject)
{
	struct step step = { .kind = STEP_OPERAND };
	struct opev_term term;
	struct drafts drafts;
	int result = draft_on_cores(resolver, subject, &drafts);

	if (result == 0 && drafts.items[0].formula)
		return expand_formula(resolver, event, &drafts, subject->core);
	if (result < 0 || (result = build_term(resolver, subject, &drafts, &term)) < 0)
		return result;
	while (step.term < event->terms.count && !same_term(&event->terms.items[step.term], &term))
		step.term++;
	if (step.term == event->terms.count && LIST_ADD(resolver->arena, &event->terms, term) < 0)
		return FAIL_NO_MEMORY(resolver->fault);
	return add_step(resolver, event, step);
}

static int add_event(struct resolver *resolver, const char *name, const struct subject *subject)
{
	struct opev_event event = { 0 };
	struct opev_term term;
	struct drafts drafts;
	const struct draft *const draft = &drafts.items[0];
	int result = draft_on_cores(resolver, subject, &drafts);

	if (result < 0)
		return result;
	if (draft->formula && resolver->is_sampling)
		return FAIL(resolver->fault, ENOTSUP, resolver->place,
			    "%s is a formula, which can be counted but not sampled", name);
	if (draft->formula) {
		event.formula = draft->formula->text;
		result = expand_formula(resolver, &event, &drafts, subject->core);
	} else if ((result = build_term(resolver, subject, &drafts, &term)) == 0 &&
		   LIST_ADD(resolver->arena, &event.terms, term) < 0) {
		result = FAIL_NO_MEMORY(resolver->fault);
	}
	if (result < 0)
		return result;
	event.name = draft->label ? draft->label : name;
	event.unit = draft->unit;
	event.description = draft->description;
	event.period = draft->period;
	event.min_period = draft->min_period;
	event.source = draft->source;
	event.is_pseudo = draft->is_pseudo;
	return LIST_ADD(resolver->arena, &resolver->plan->events, event) < 0
		       ? FAIL_NO_MEMORY(resolver->fault)
		       : 0;
}

int plan_add_def(struct resolver *resolver, struct core *core, const struct def *def)
{
	resolver->place = def->place;
	return add_event(resolver, def->item.name,
			 &(struct subject){ .text = def->item.name, .def = def, .core = core });
}

int plan_add_event(struct resolver *resolver, struct span text, const char *group_modifiers)
{
	char *const spec = arena_strndup(resolver->arena, text.start, text.length);
	struct subject subject = { .text = spec, .group_modifiers = group_modifiers };
	const char *name = spec;

	if (spec && (group_modifiers || resolver->is_sampling))
		name = arena_printf(resolver->arena, "%s%s", spec,
				    group_modifiers ? group_modifiers : "");
	if (!name)
		return FAIL_NO_MEMORY(resolver->fault);
	if (resolver->is_sampling && spec_cut_period(spec, &subject.period) && !subject.period) {
		fault_set(resolver->fault, NOWHERE, "the sampling period of %.255s is 0", name);
		fault_hint(resolver->fault, "the form is NAME:COUNT:MASK:KERNEL:USER");
		return -EINVAL;
	}
	return add_event(resolver, name, &subject);
}
