/* SPDX-License-Identifier: MIT */
#include "count/results.h"

#include "count/event.h"
#include "count/readings.h"
#include "count/scaling.h"
#include "count/shares.h"
#include "support/clock.h"

#include <math.h>
#include <string.h>

/* The sites that get a result each, or NULL for one in all. */
static const struct ids *sites_apart(const struct open_event *event, bool separate)
{
	for (size_t i = 0; i < event->count; i++) {
		const struct open_term *const first = event->terms[0], *const term =
									       event->terms[i];

		if (term->on_tasks != first->on_tasks ||
		    term->machine_wide != first->machine_wide ||
		    !ids_equal(&term->sites, &first->sites))
			return NULL;
		/* Levels, such as temperatures, do not add up. */
		separate |= term_has(term, OPEV_TERM_SNAPSHOT) && term->sites.count > 1;
	}
	return event->count && separate ? &event->terms[0]->sites : NULL;
}

static void add_result(struct opev_meter *meter, struct result result, int site)
{
	const struct open_event *const event = &meter->events.items[result.view.index];

	result.site = site;
	for (size_t i = 0; !result.view.refusal && i < event->count; i++) {
		const struct open_term *const term = event->terms[i];

		result.view.machine_wide |=
			term->machine_wide &&
			(!result.view.cgroup || term_has(term, OPEV_TERM_SNAPSHOT));
		if (term->only_cpus && site == ALL_SITES)
			result.view.only_cpus = term->only_cpus;
		*(term->on_tasks ? &result.view.thread : &result.view.cpu) = site;
	}
	LIST_ADD(&meter->arena, &meter->results, result);
}

/* Of an event on cgroups: whether it has a result for each, and any that are the whole's. */
static bool is_for_parts(const struct open_event *event)
{
	bool found = event->count == 0 || !event->terms[0];

	for (size_t i = 0; !found && i < event->count; i++)
		found = !term_has(event->terms[i], OPEV_TERM_SNAPSHOT);
	return found;
}

static bool is_for_whole(const struct open_event *event)
{
	bool all = event->count > 0 && event->terms[0];

	for (size_t i = 0; all && i < event->count; i++)
		all = term_is_per_package(event->terms[i]);
	return all;
}

static void add_remainders(struct opev_meter *meter, struct result result)
{
	result.view.cgroup = &remainder_other;
	add_result(meter, result, ALL_SITES);
	result.view.cgroup = &remainder_idle;
	add_result(meter, result, ALL_SITES);
}

static void add_results(struct opev_meter *meter, size_t index)
{
	struct open_event *const event = &meter->events.items[index];
	const struct opev_refusal *const refusal = &event->refusal;
	const char *const name = opev_event_name(event->planned);
	struct result result = { .view = { .event = event->planned,
					   .index = index,
					   .name = name,
					   .value = not_counted("the meter has not been read"),
					   .error = NAN,
					   .cgroup = event->cgroup ? &event->cgroup->view : NULL,
					   .cpu = -1,
					   .thread = -1,
					   .user_only = event_review(meter, event) } };

	if (result.view.user_only)
		result.view.name = arena_printf(&meter->arena, "%s%s", name,
						name[strlen(name) - 1] == '/' ? "u" : ":u");
	if (refusal->cause) {
		result.view.refusal = refusal;
		result.view.value.reason = refusal->remedy
						   ? arena_printf(&meter->arena, "%s; %s",
								  refusal->cause, refusal->remedy)
						   : refusal->cause;
	}

	if (meter->clock && is_for_parts(event)) {
		if (is_for_whole(event) && !refusal->cause)
			add_remainders(meter, result);
		return;
	}

	const struct ids *const sites =
		refusal->cause || meter->whole
			? NULL
			: sites_apart(event, meter_has(meter, OPEV_METER_SEPARATE));

	if (!sites)
		add_result(meter, result, ALL_SITES);
	for (size_t i = 0; sites && i < sites->count; i++)
		add_result(meter, result, sites->items[i]);
}

void results_make(struct opev_meter *meter)
{
	for (size_t i = 0; i < meter->events.count; i++)
		add_results(meter, i);
}

int results_count_refused(const struct opev_meter *meter)
{
	int refused = 0;

	for (size_t i = 0; i < meter->events.count; i++) {
		bool is_refused = meter->events.items[i].refusal.cause;

		for (size_t j = 0; meter->clock && j < meter->parts.count; j++)
			is_refused |= meter->parts.items[j]->events.items[i].refusal.cause != NULL;
		refused += is_refused;
	}
	return refused;
}

static struct split split_at(const struct open_term *term, int site)
{
	struct split split = { 0 };

	for (size_t i = 0; i < term->sites.count; i++)
		if (site == ALL_SITES || site == term->sites.items[i])
			split_merge(&split, &term->splits[i]);
	return split;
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

static void update(const struct opev_meter *meter, struct result *result)
{
	struct opev_result *const view = &result->view;
	const struct open_event *const event = &meter->events.items[view->index];
	struct opev_value *const parts[] = { &result->parts.whole, &result->parts.user,
					     &result->parts.kernel, &result->parts.idle };
	const char *model = NULL;
	bool has_parts = false;

	for (size_t i = 0; i < event->count; i++) {
		const struct opev_term *const planned = opev_event_term(event->planned, i);
		const struct open_term *const term = event->terms[i];

		event->values[i] = readings_value(term, planned, result->site);
		event->errors[i] = NAN;
		has_parts = is_share(planned);
		if (view->cgroup && shares_apply_to(term, planned)) {
			result->parts = shares_parts(meter, view->cgroup, term, planned);
			event->values[i] =
				has_parts ? parts_select(&result->parts, opev_term_modes(planned))
					  : result->parts.whole;
			model = shares_model(meter);
		} else if (has_parts) {
			const struct split split = split_at(term, result->site);

			result->parts = split_apply(&split, event->values[i]);
			event->values[i] = parts_select(&result->parts, opev_term_modes(planned));
			event->errors[i] =
				split_error(&split, result->parts.whole, event->values[i]);
			model = term->model;
		}
		if (term->on_tasks && *meter->guard.lost_program &&
		    event->values[i].status < OPEV_ESTIMATED) {
			event->values[i].status = OPEV_ESTIMATED;
			model = "part-of-command";
		}
		/* A CPU's counter has timed itself, free of any delay in reading it. */
		if (!term->on_tasks && !term->cgroup && !term_has(term, OPEV_TERM_SNAPSHOT) &&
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

void results_update(struct opev_meter *meter)
{
	shares_update(meter);
	for (size_t i = 0; i < meter->results.count; i++) {
		struct result *const result = &meter->results.items[i];

		result->view.elapsed = opev_meter_elapsed(meter);
		if (!result->view.refusal)
			update(meter, result);
	}
	for (size_t i = 0; i < meter->parts.count; i++)
		results_update(meter->parts.items[i]);
}

/* For each event: its result in each part, and then the whole's. */
static const struct opev_result *result_of_cgroups(const struct opev_meter *meter, size_t index)
{
	for (size_t event = 0, own = 0; event < meter->events.count; event++) {
		const size_t parts =
			is_for_parts(&meter->events.items[event]) ? meter->parts.count : 0;

		if (index < parts)
			return &meter->parts.items[index]->results.items[event].view;
		index -= parts;
		for (; own < meter->results.count && meter->results.items[own].view.index == event;
		     own++)
			if (index-- == 0)
				return &meter->results.items[own].view;
	}
	return NULL;
}

const struct opev_result *opev_meter_result(const struct opev_meter *meter, size_t index)
{
	if (meter->is_open && meter->clock)
		return result_of_cgroups(meter, index);
	return meter->is_open && index < meter->results.count ? &meter->results.items[index].view
							      : NULL;
}

double opev_meter_elapsed(const struct opev_meter *meter)
{
	return (double)(meter->read_ns - meter->interval_ns) / NS_PER_SECOND;
}
