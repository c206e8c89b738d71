/* SPDX-License-Identifier: MIT */
/* The values that a read gives. */
#include "count/events.h"
#include "support/attr.h"
#include "support/clock.h"

#include <errno.h>
#include <math.h>
#include <string.h>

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

	struct event_result result = { .view = view, .site = site };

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
static double spread_errors(const struct open_event *event, const struct opev_result *view)
{
	double error = 0;

	for (size_t i = 0; i < event->count; i++) {
		const struct opev_value kept = event->values[i];

		if (kept.status == OPEV_EXACT)
			continue;
		if (isnan(event->errors[i]))
			return NAN;
		event->values[i] = (struct opev_value){ .real = kept.real + event->errors[i] };

		const struct opev_value moved =
			opev_event_value(event->planned, event->values, view->elapsed);

		error += moved.status == OPEV_NOT_COUNTED ? NAN
							  : fabs(moved.real - view->value.real);
		event->values[i] = kept;
	}
	return error;
}

static void update(const struct open_event *event, struct event_result *result, amend_fn *amend,
		   const void *owner)
{
	struct opev_result *const view = &result->view;
	struct opev_value *const parts[] = { &result->parts.whole, &result->parts.user,
					     &result->parts.kernel, &result->parts.idle };
	const char *model = NULL;
	bool has_parts = false;

	for (size_t i = 0; i < event->count; i++) {
		const struct opev_term *const planned = opev_event_term(event->planned, i);
		const struct open_term *const term = event->terms[i];
		struct term_value found = { .value = readings_value(term, planned, result->site),
					    .error = NAN };

		if (amend)
			amend(owner, result, term, planned, &found);
		event->values[i] = found.value;
		event->errors[i] = found.error;
		result->parts = found.parts;
		has_parts = is_share(planned);
		model = found.model ? found.model : model;
		/* A CPU's counter has timed itself, free of any delay in reading it. */
		if (!term->on_tasks && !term->cgroup && !is_level(term->planned) &&
		    event->values[i].status != OPEV_NOT_COUNTED)
			view->elapsed =
				(double)readings_mean_enabled(term, result->site) / NS_PER_SECOND;
	}
	view->value = opev_event_value(event->planned, event->values, view->elapsed);
	view->error = view->value.status == OPEV_EXACT ? 0 : NAN;
	view->model = NULL;
	view->parts = NULL;
	if (view->value.status != OPEV_ESTIMATED)
		return;
	view->error = spread_errors(event, view);
	view->model = model;
	view->parts = opev_event_formula(event->planned) || !has_parts ? NULL : &result->parts;
	/* A plain event may scale its term, and its parts must follow. */
	for (size_t i = 0; view->parts && i < ARRAY_LENGTH(parts); i++)
		*parts[i] = opev_event_value(event->planned, parts[i], view->elapsed);
}

void results_update(struct open_events *events, amend_fn *amend, const void *owner)
{
	for (size_t i = 0; i < events->results.count; i++) {
		struct event_result *const result = &events->results.items[i];

		result->view.elapsed = groups_elapsed(events->groups);
		if (!result->view.refusal)
			update(&events->list.items[result->view.index], result, amend, owner);
	}
}
