/* SPDX-License-Identifier: MIT */
/* The values that a read gives. */
#include "count/probes.h"
#include "support/attr.h"
#include "support/clock.h"
#include "support/table.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

/* The sites that get a result each, or NULL for one in all. */
static const struct ids *sites_apart(const struct open_event *event, bool separate)
{
	for (size_t i = 0; i < event->count; i++) {
		const struct open_term *const first = event->terms[0];
		const struct open_term *const term = event->terms[i];

		if (term->on_tasks != first->on_tasks ||
		    term->machine_wide != first->machine_wide ||
		    !ids_equal(&term->sites, &first->sites))
			return NULL;
		/* Levels, such as temperatures, do not add up. */
		separate |= is_level(term->planned) && term->sites.count > 1;
	}
	return event->count && separate ? &event->terms[0]->sites : NULL;
}

/* Those that no read changes. */
static const struct opev_doubt *lasting_doubts(const struct open_events *events,
					       const struct opev_result *view)
{
	const struct open_event *const event = &events->list.items[view->index];
	struct arena *const arena = &events->groups->read_arena;
	const struct opev_doubt *doubts = event->planned->doubts;

	if (view->refusal)
		return NULL;
	if (view->machine_wide)
		doubts_add(arena, &doubts,
			   DOUBT("machine-wide",
				 "the counter cannot follow a task, and takes in all that ran",
				 NULL));
	for (size_t i = 0; i < event->count; i++)
		doubts_add(arena, &doubts, event->terms[i]->doubts);
	if (view->only_cpus)
		doubts_add_kinds(
			arena, &doubts,
			DOUBT("some-cpus",
			      arena_printf(arena, "it is counted only on CPUs %s", view->only_cpus),
			      NULL));
	doubts_add(arena, &doubts, event->cgroup ? event->cgroup->doubts : NULL);
	doubts_add(arena, &doubts, events->groups->doubts);
	return doubts;
}

static void count_domains(const struct meter_scope *scope, const struct ids *cpus,
			  struct coverage *coverage)
{
	struct pool seen[DOMAIN_COUNT] = { 0 };

	LIST_FOR_EACH(int, cpu, cpus) {
		int key[DOMAIN_COUNT] = { 0 };

		for (enum cpu_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
			key[domain] = scope_domain(scope, &seen[domain].arena, *cpu, domain);
			pool_intern(&seen[domain], key, sizeof(key));
		}
	}
	for (enum cpu_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
		coverage->counts[EXTENT_PACKAGES + domain] = seen[domain].count;
		pool_free(&seen[domain]);
	}
	coverage->counts[EXTENT_CPUS] = cpus->count;
}

/* Tasks may run anywhere, and a machine-wide counter's sites share the machine out. */
static struct coverage coverage_of(const struct meter_scope *scope, const struct open_event *event,
				   int site)
{
	struct coverage coverage = { 0 };
	bool asks = false, is_wide = false, on_tasks = scope->cpus.count == 0;

	LIST_FOR_EACH(struct step, step, &event->planned->steps)
		asks |= step->extent != EXTENT_NONE;
	for (size_t i = 0; asks && i < event->count; i++)
		is_wide |= event->terms[i]->machine_wide;
	if (!asks || (on_tasks && !is_wide) || (is_wide && site == ALL_SITES))
		return coverage;
	if (is_wide || (site != ALL_SITES && is_per_package(event->terms[0]->planned)))
		coverage.parts = event->terms[0]->sites.count;
	else if (site != ALL_SITES)
		count_domains(scope, &(struct ids){ &site, 1 }, &coverage);
	else if (scope->cpus.count < scope->online.count)
		count_domains(scope, &scope->cpus, &coverage);
	return coverage;
}

static struct opev_value evaluate(const struct open_event *event, const struct event_result *result)
{
	return event->planned->formula ? formula_evaluate(event->planned->steps, event->values,
							  result->view.elapsed, &result->coverage)
				       : event->values[0];
}

static void add_result(struct open_events *events, struct opev_result view, int site)
{
	const struct open_event *const event = &events->list.items[view.index];

	for (size_t i = 0; !view.refusal && i < event->count; i++) {
		const struct open_term *const term = event->terms[i];

		view.machine_wide |=
			term->machine_wide && (!view.cgroup || is_level(term->planned));
		if (term->only_cpus && site == ALL_SITES)
			view.only_cpus = term->only_cpus;
		*(term->on_tasks ? &view.thread : &view.cpu) = site;
	}
	view.doubts = lasting_doubts(events, &view);

	struct event_result result = { .view = view, .site = site };

	if (!view.refusal)
		result.coverage = coverage_of(events->groups->scope, event, site);
	LIST_ADD(&events->groups->arena, &events->results, result);
}

void results_add(struct open_events *events, struct opev_result start)
{
	const bool separate = scope_has(events->groups->scope, OPEV_METER_SEPARATE);
	const struct ids *const sites =
		start.refusal || start.cgroup
			? NULL
			: sites_apart(&events->list.items[start.index], separate);

	if (!sites)
		add_result(events, start, ALL_SITES);
	for (size_t i = 0; sites && i < sites->count; i++)
		add_result(events, start, sites->items[i]);
}

/* Settles the event's refusal, and returns why it lacks kernel mode, or NULL. */
static const struct opev_refusal *review(const struct open_groups *groups, struct open_event *event)
{
	const struct opev_refusal *user_only = NULL;
	/* Without kernel mode it must be exactly what NAME:u would count. */
	bool can_be_user_only = true;

	for (size_t i = 0; !event->refusal.cause && i < event->count; i++) {
		const struct open_term *const term = event->terms[i];
		/* A clock counts every mode regardless, but samples only its own. */
		const bool lacks_kernel =
			term->user_only.cause &&
			(groups->has_rings || !attr_is_clock(&term->counters[0].attr));

		event->refusal = term->refusal;
		if (lacks_kernel)
			user_only = &term->user_only;
		can_be_user_only &=
			lacks_kernel &&
			opev_term_modes(opev_event_term(event->planned, i)) == OPEV_MODE_ALL;
	}
	if (!event->refusal.cause && user_only && !can_be_user_only)
		event->refusal = *user_only;
	return event->refusal.cause ? NULL : user_only;
}

struct opev_result result_start(struct open_events *events, size_t index)
{
	struct arena *const arena = &events->groups->arena;
	struct open_event *const event = &events->list.items[index];
	const struct opev_refusal *const refusal = &event->refusal;
	const char *const name = opev_event_name(event->planned);
	struct opev_result view = { .event = event->planned,
				    .index = index,
				    .name = name,
				    .value = not_counted("the meter has not been read"),
				    .error = NAN,
				    .low = NAN,
				    .high = NAN,
				    .cgroup = event->cgroup ? &event->cgroup->view : NULL,
				    .cpu = -1,
				    .thread = -1,
				    .user_only = review(events->groups, event) };

	if (view.user_only)
		view.name = arena_printf(arena, "%s%s", name,
					 name[strlen(name) - 1] == '/' ? "u" : ":u");
	if (refusal->cause) {
		view.refusal = refusal;
		view.value.reason = refusal->remedy ? arena_printf(arena, "%s; %s", refusal->cause,
								   refusal->remedy)
						    : refusal->cause;
	}
	return view;
}

int results_make(struct open_events *events)
{
	int refused = 0;

	for (size_t i = 0; !events->groups->arena.has_failed && i < events->list.count; i++) {
		results_add(events, result_start(events, i));
		refused += events->list.items[i].refusal.cause != NULL;
	}
	return groups_status(events->groups) < 0 ? -ENOMEM : refused;
}

/* What each term's error does to the value, added up, since shares of one count err together. */
static double spread_errors(const struct open_event *event, const struct event_result *result)
{
	double error = 0;

	for (size_t i = 0; i < event->count; i++) {
		const struct opev_value kept = event->values[i];

		if (kept.status == OPEV_EXACT)
			continue;
		if (isnan(event->margins[i].error))
			return NAN;
		event->values[i] =
			(struct opev_value){ .real = kept.real + event->margins[i].error };

		const struct opev_value moved = evaluate(event, result);

		error += moved.status == OPEV_NOT_COUNTED
				 ? NAN
				 : fabs(moved.real - result->view.value.real);
		event->values[i] = kept;
	}
	return error;
}

/* The value with each bounded term at one end of its range, as the bits of `corner` choose. */
static struct opev_value value_at_corner(const struct open_event *event,
					 const struct event_result *result, unsigned corner)
{
	for (size_t i = 0; i < event->count; i++) {
		const struct margin *const margin = &event->margins[i];

		if (isnan(margin->low))
			continue;
		event->values[i] = constant_value(corner % 2 ? margin->high : margin->low);
		corner /= 2;
	}
	return evaluate(event, result);
}

/* A formula rises or falls with each operand, so its extremes lie at the corners. */
static void spread_bounds(const struct open_event *event, struct event_result *result)
{
	enum { MOST_BOUNDED = 10 };
	struct opev_result *const view = &result->view;
	const bool has_point = view->value.status != OPEV_NOT_COUNTED;
	double low = has_point ? view->value.real : INFINITY;
	double high = has_point ? view->value.real : -INFINITY;
	unsigned bounded = 0;

	view->low = view->high = NAN;
	for (size_t i = 0; i < event->count; i++)
		bounded += isnan(event->margins[i].low) ? 0 : 1;
	if (bounded == 0 || bounded > MOST_BOUNDED)
		return;
	for (unsigned corner = 0; corner < 1U << bounded; corner++) {
		const struct opev_value value = value_at_corner(event, result, corner);

		if (value.status == OPEV_NOT_COUNTED)
			return;
		low = MIN(low, value.real);
		high = MAX(high, value.real);
	}
	view->low = low;
	view->high = high;
}

static void update(const struct open_events *events, struct event_result *result, amend_fn *amend,
		   const void *owner)
{
	struct opev_result *const view = &result->view;
	const struct open_event *const event = &events->list.items[view->index];
	const char *model = NULL;
	bool has_parts = false;

	for (size_t i = 0; i < event->count; i++) {
		const struct opev_term *const planned = opev_event_term(event->planned, i);
		const struct open_term *const term = event->terms[i];
		struct term_value found = { .value = readings_value(term, planned, result->site),
					    .error = NAN,
					    .low = NAN,
					    .high = NAN,
					    .doubts = view->doubts,
					    .arena = &events->groups->read_arena };

		if (amend)
			amend(owner, result, term, planned, &found);
		if (!is_stateful(planned))
			probe_amend(events->groups, term, result->site, &found);
		event->values[i] = found.value;
		event->margins[i] = (struct margin){ found.error, found.low, found.high };
		view->doubts = found.doubts;
		view->histogram = opev_event_formula(event->planned) ? NULL : found.histogram;
		result->parts = found.parts;
		has_parts = is_share(planned);
		model = found.model ? found.model : model;
		/* A CPU's counter has timed itself, free of any delay in reading it. */
		if (!term->on_tasks && !term->cgroup && !is_level(term->planned) &&
		    event->values[i].status != OPEV_NOT_COUNTED)
			view->elapsed =
				(double)readings_mean_enabled(term, result->site) / NS_PER_SECOND;
	}
	view->value = evaluate(event, result);

	const bool is_estimate = view->value.status == OPEV_ESTIMATED;

	view->error = is_estimate			 ? spread_errors(event, result)
		      : view->value.status == OPEV_EXACT ? 0
							 : NAN;
	spread_bounds(event, result);
	view->model = is_estimate || !isnan(view->low) ? model : NULL;
	view->parts = is_estimate && has_parts && !opev_event_formula(event->planned)
			      ? &result->parts
			      : NULL;
	view->value.status = doubted_status(view->value.status, view->doubts);
	if (view->value.status == OPEV_PARTIAL)
		view->value.reason = doubts_partial(view->doubts)->text;
}

void results_update_doubts(struct open_events *events)
{
	probes_review(events->groups);
	arena_release(&events->groups->read_arena);
	events->groups->read_arena = (struct arena){ 0 };
	for (size_t i = 0; i < events->results.count; i++)
		events->results.items[i].view.doubts =
			lasting_doubts(events, &events->results.items[i].view);
}

void results_update(struct open_events *events, amend_fn *amend, const void *owner)
{
	results_update_doubts(events);
	for (size_t i = 0; i < events->results.count; i++) {
		struct event_result *const result = &events->results.items[i];

		result->view.elapsed = groups_elapsed(events->groups);
		if (!result->view.refusal)
			update(events, result, amend, owner);
	}
}
