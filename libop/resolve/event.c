/* SPDX-License-Identifier: MIT */
/* One event of a plan: a draft for each kind of core, a term of their counters, and formulas. */
#include "formula/facts.h"
#include "resolve/draft.h"
#include "support/attr.h"
#include "support/doubts.h"

#include <math.h>
#include <sys/param.h>

struct drafts {
	struct draft items[MAX_CORE_TYPES];
	size_t count;
	unsigned skipped_cores;
};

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

	const int result = put_during(resolver, formula->during, draft);

	if (result < 0 || formula->modes == OPEV_MODE_ALL)
		return result;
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

/* For a name that two kinds of core give values which cannot be added up. */
static int refuse_unlike(struct resolver *resolver, const char *name, const struct core *one,
			 const struct core *other)
{
	resolver->cores_differ = true;
	fault_set(resolver->fault, resolver->place,
		  "%s is not the same kind of value on %s and on %s", name, one->pmu->name,
		  other->pmu->name);
	fault_hint(resolver->fault, "choose one, as in %s/%s/", one->pmu->name, name);
	return fault_about(resolver->fault, span_of(name), ENOTSUP);
}

/* A draft for each kind of core that has the event; just one if it is on no core's PMU. */
static int draft_on_cores(struct resolver *resolver, const struct subject *subject,
			  struct drafts *drafts)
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

int add_counters(struct resolver *resolver, struct draft *draft, struct opev_term *term)
{
	int result = finish_draft(resolver, draft);
	struct opev_counter counter = { .attr = draft->attr,
					.ctx = resolver->ctx,
					.core = draft->core,
					.pmu = draft->pmu,
					.native = draft->native,
					.filter = draft->filter,
					.wants_most_precise = draft->wants_most_precise,
					.is_share = draft->term_flags & OPEV_TERM_SHARE };

	if (result < 0 || (result = attach_states(resolver, draft, &counter)) < 0)
		return result;
	if (is_on_core(draft)) {
		const bool is_generic = draft->attr.type != draft->pmu->type;

		counter.flags = OPEV_COUNTER_CORE |
				(draft->is_foreign && !is_generic ? OPEV_COUNTER_FOREIGN : 0U);
		/* Without the PMU's type, the kernel gives a generic event to the big cores. */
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
	resolver->cores_differ = ctx->core_count > 1;

	/* A meter has the doubt, if it touches the target. */
	const struct opev_doubt *const others = resolver->doubts;

	WARN(resolver, NOWHERE, "%s is counted only on some cores, such as those of %s",
	     subject->text, first->pmu->name);
	resolver->doubts = others;
	return 0;
}

/* One formula on its way into an event. */
struct expansion {
	struct resolver *resolver;
	struct opev_event *event;
	struct compiler *compiler;
	struct subject operand; /* the name in hand, with what it inherits */
};

static int add_operand(const struct expansion *outer, const struct subject *subject);

static const char *find_approximation(const struct drafts *drafts)
{
	for (size_t i = 0; i < drafts->count; i++)
		if (drafts->items[i].about.approximation)
			return drafts->items[i].about.approximation;
	return NULL;
}

static int add_default(const struct expansion *expansion, const struct fact *fact, bool is_shipped)
{
	struct resolver *const resolver = expansion->resolver;
	const bool is_described =
		expansion->operand.formula->core->is_foreign || *resolver->ctx->sysfs.root;

	/* A shipped file gives the value for that type of CPU. */
	if (is_shipped)
		return add_operand(expansion, &expansion->operand);
	if (!is_described || isnan(fact->by_default)) {
		resolver->lacks_hardware = true;
		fault_set(resolver->fault, resolver->place, "%s is not known for this machine",
			  fact->name);
		fault_hint(resolver->fault, "give it in an event file, as in: name:%s formula:4",
			   fact->name);
		return -ENOLINK;
	}
	TRACE(resolver, NOWHERE, "%s is %.15g by default", fact->name, fact->by_default);
	/* A condition only chooses among events, but in a sum a default would be a wrong number. */
	if (!expansion->compiler->in_condition)
		WARN(resolver, NOWHERE, "%s is not known for this machine, and is taken as %.15g",
		     fact->name, fact->by_default);
	return compiler_add(expansion->compiler,
			    (struct step){ .kind = STEP_CONSTANT, .constant = fact->by_default });
}

/* One of the formula's kinds of core for which the machine gives the fact another value. */
static const struct core *find_dissenter(const struct expansion *expansion, const struct fact *fact)
{
	struct opev_ctx *const ctx = expansion->resolver->ctx;
	const struct subject *const operand = &expansion->operand;
	double own, other;

	if (!fact->is_per_core || operand->core)
		return NULL;

	const bool is_known = fact_read(ctx, operand->formula->core, fact, &own);

	for (size_t i = 0; i < ctx->core_count; i++)
		if (!(operand->skipped_cores & 1U << i) &&
		    (fact_read(ctx, ctx->cores[i], fact, &other) ? own != other : is_known))
			return ctx->cores[i];
	return NULL;
}

/* A user's definition outranks the machine, which outranks a shipped one. */
static int add_fact(const struct expansion *expansion, const struct fact *fact)
{
	struct resolver *const resolver = expansion->resolver;
	struct core *const core = expansion->operand.formula->core;
	const int result = core_load_sets(resolver->ctx, core);
	const struct def *const def = defs_find(&core->defs, span_of(fact->name), 0);
	/* A condition chooses among events, and does so once for all rows. */
	struct step step = { .kind = STEP_CONSTANT,
			     .extent = expansion->compiler->in_condition ? EXTENT_NONE
									 : fact->extent };

	if (result < 0)
		return result;
	if (def && def->layer < core->defs.installed_layer)
		return add_operand(expansion, &expansion->operand);

	const struct core *const dissenter = find_dissenter(expansion, fact);

	if (dissenter)
		return refuse_unlike(resolver, expansion->operand.formula->formula->item.name, core,
				     dissenter);
	if (!fact_read(resolver->ctx, core, fact, &step.constant))
		return add_default(expansion, fact, def != NULL);
	TRACE(resolver, NOWHERE, "%s is %.15g", fact->name, step.constant);
	return compiler_add(expansion->compiler, step);
}

/* Released names may hold a sign, so a sign that touches its operands is part of a name. */
static void hint_operand(struct fault *fault, const char *text)
{
	if (text[0] == '#')
		hint_facts(fault);
	else if (strchr(text, '/'))
		return;
	else if (strpbrk(text, "<>&|") || strstr(text, "==") || strstr(text, "!="))
		fault_hint(fault, "to compare or to join conditions, put blanks around the sign");
	else if (strchr(text, '-') && !fault->has_suggestion)
		fault_hint(fault, "to subtract, put blanks around the '-'");
}

static int add_name(void *user, const struct node *node)
{
	struct expansion named = *(const struct expansion *)user;
	struct resolver *const resolver = named.resolver;
	const struct fact *const fact = fact_find(node->text);

	named.operand.text = keep_span(resolver, node->text);
	resolver->place = node->place;

	const int result = fact ? add_fact(&named, fact) : add_operand(&named, &named.operand);

	if (result == -ENOENT)
		hint_operand(resolver->fault, named.operand.text);
	return result == -ENOENT ? -ENOLINK : result;
}

/* A generic event resolves on any machine. */
static bool lacks_its_pmu(const struct opev_term *term)
{
	const struct opev_counter *const counter = term ? term->counters.items : NULL;

	return counter && attr_is_generic(&counter->attr) && !counter->core->is_foreign &&
	       !counter->core->pmu->in_sysfs;
}

/* Resolves the name on the side, and keeps nothing of it. */
static int answer(void *user, const struct node *node)
{
	const struct expansion *const expansion = user;
	struct resolver *const resolver = expansion->resolver, aside = *resolver;
	const size_t warnings = resolver->plan->warnings.count;
	const size_t steps = expansion->compiler->steps->count;
	const bool wants_count = span_matches(node->function, "source_count");
	struct opev_event event = { 0 };

	aside.trace.report = NULL;
	aside.suggests = aside.lacks_feature = false;

	const int result = add_name(
		&(struct expansion){ &aside, &event, expansion->compiler, expansion->operand },
		node);

	resolver->plan->warnings.count = warnings;
	expansion->compiler->steps->count = steps;
	resolver->lacks_hardware |= wants_count && aside.lacks_hardware;
	if (result < 0 &&
	    (wants_count || (result != -ENOLINK && result != -ENODEV && !aside.lacks_feature)))
		return result;

	const struct opev_term *const term = result == 0 ? event.terms.items : NULL;
	const bool has_instances =
		wants_count && term && !(term->counters.items[0].flags & OPEV_COUNTER_CORE);
	const int value =
		has_instances ? (int)term->counters.count : result == 0 && !lacks_its_pmu(term);

	TRACE(resolver, NOWHERE, "%.*s(%.*s) is %d", SPAN_ARGS(node->function),
	      SPAN_ARGS(node->text), value);
	return value;
}

static int expand_formula(const struct expansion *outer, const struct drafts *drafts,
			  struct core *core)
{
	struct resolver *const resolver = outer->resolver;
	const struct draft *const draft = &drafts->items[0];
	struct expansion expansion = *outer;
	const struct place place = resolver->place;
	int result = chain_enter(&resolver->chain, draft->formula, resolver->fault);

	if (result < 0)
		return result;
	expansion.operand = (struct subject){ .core = core,
					      .formula = draft,
					      .skipped_cores = drafts->skipped_cores };
	result = formula_compile(outer->compiler, draft->formula->text, draft->formula->text_place,
				 draft->scale, &(struct operands){ add_name, answer, &expansion });
	resolver->place = place;
	resolver->chain.depth--;
	return result;
}

/* In a profile an operand is an event of its own, whose name must have the formula's mode. */
static void prepare_for_sampling(const struct expansion *outer, const struct draft *draft,
				 struct opev_term *term)
{
	const unsigned modes = outer->operand.formula->modes;
	const char *const mode = modes == OPEV_MODE_USER     ? ":u"
				 : modes == OPEV_MODE_KERNEL ? ":k"
							     : "";
	const size_t length = strlen(term->name);

	outer->event->min_period = MAX(outer->event->min_period, draft->about.min_period);
	if (length < strlen(mode) || strcmp(term->name + length - strlen(mode), mode) != 0)
		term->name = KEEP_PRINTF(outer->resolver, "%s%s", term->name, mode);
}

static int add_operand(const struct expansion *outer, const struct subject *subject)
{
	struct resolver *const resolver = outer->resolver;
	struct opev_event *const event = outer->event;
	struct step step = { .kind = STEP_OPERAND };
	struct opev_term term;
	struct drafts drafts;
	int result = draft_on_cores(resolver, subject, &drafts);

	if (result == 0 && !event->approximation)
		event->approximation = find_approximation(&drafts);
	if (result == 0 && drafts.items[0].formula)
		return expand_formula(outer, &drafts, subject->core);
	if (result < 0 || (result = build_term(resolver, subject, &drafts, &term)) < 0)
		return result;
	if (resolver->is_sampling)
		prepare_for_sampling(outer, drafts.items, &term);
	while (step.term < event->terms.count &&
	       !terms_count_alike(&event->terms.items[step.term], &term))
		step.term++;
	if (step.term == event->terms.count && LIST_ADD(resolver->arena, &event->terms, term) < 0)
		return FAIL_NO_MEMORY(resolver->fault);
	return compiler_add(outer->compiler, step);
}

int plan_add_event(struct resolver *resolver, const char *name, const char *name_without_count,
		   const struct subject *subject)
{
	struct opev_event event = { 0 };
	struct opev_term term;
	struct drafts drafts;
	const struct draft *const draft = &drafts.items[0];

	resolver->doubts = NULL;

	int result = draft_on_cores(resolver, subject, &drafts);

	if (result < 0)
		return result;
	if (draft->formula && resolver->is_sampling && !(resolver->flags & OPEV_RESOLVE_FORMULAS))
		return FAIL_ABOUT(resolver->fault, span_of(name), ENOTSUP, resolver->place,
				  "%s is a formula, which can be counted but not sampled", name);
	event.approximation = find_approximation(&drafts);
	if (draft->formula) {
		struct compiler compiler = { resolver->arena, resolver->fault,
					     .steps = &event.steps };

		event.formula = draft->formula->text;
		result = expand_formula(
			&(struct expansion){ resolver, &event, .compiler = &compiler }, &drafts,
			subject->core);
	} else if ((result = build_term(resolver, subject, &drafts, &term)) == 0) {
		KEEP_IN(resolver, &event.terms, term);
	}
	if (result < 0)
		return result;
	event.doubts = resolver->doubts;
	if (event.approximation)
		doubts_add(resolver->arena, &event.doubts,
			   DOUBT("approximate", event.approximation, NULL));
	event.name = draft->about.label ? draft->about.label : name;
	event.name_without_count = draft->about.label ? draft->about.label : name_without_count;
	event.unit = draft->about.unit;
	event.should_rise = draft->about.should_rise;
	event.description = draft->about.description;
	event.period = draft->attr.sample_period;
	event.min_period = MAX(event.min_period, draft->about.min_period);
	event.source = draft->about.source;
	event.is_portable = draft->about.is_portable;
	event.is_pseudo = draft->about.is_pseudo;
	KEEP_IN(resolver, &resolver->plan->events, event);
	return 0;
}
