/* SPDX-License-Identifier: MIT */
#include "tools/count/rows.h"

#include "tools/cli.h"
#include "tools/count/readings.h"
#include "tools/workload/signals.h"

#include <stdlib.h>

static struct row *append(struct rows *rows, const struct request *request)
{
	if (rows->count == rows->capacity) {
		rows->capacity = rows->capacity ? 2 * rows->capacity : 8;
		rows->items =
			cli_must(reallocarray(rows->items, rows->capacity, sizeof(struct row)));
	}

	struct row *const row = &rows->items[rows->count++];

	*row = (struct row){ .event = request->name,
			     .unit = request->event ? opev_event_unit(request->event) : "",
			     .elapsed = rows->elapsed,
			     .cpu = -1,
			     .thread = -1 };
	return row;
}

static struct parts apportion(const struct source *source, int place, struct opev_value whole)
{
	struct split split = { 0 };

	if (place != ALL_PLACES)
		return split_apply(&source->splits[ids_find(&source->places, place)], whole);
	for (size_t i = 0; i < source->places.count; i++)
		split_merge(&split, &source->splits[i]);
	return split_apply(&split, whole);
}

/* A plain event may scale its term, and its parts must follow. */
static struct parts in_event_unit(const struct opev_event *event, const struct parts *parts,
				  double elapsed)
{
	return (struct parts){ .whole = opev_event_value(event, &parts->whole, elapsed),
			       .user = opev_event_value(event, &parts->user, elapsed),
			       .kernel = opev_event_value(event, &parts->kernel, elapsed),
			       .idle = opev_event_value(event, &parts->idle, elapsed) };
}

static void add_row(struct rows *rows, const struct request *request, int place)
{
	struct opev_value *const values =
		cli_must(calloc(request->term_count + 1, sizeof(*values)));
	struct row *const row = append(rows, request);
	const char *model = NULL;

	for (size_t i = 0; i < request->term_count; i++) {
		const struct opev_term *const term = opev_event_term(request->event, i);
		const struct source *const source = request->sources[i];

		values[i] = readings_value(source, term, place);
		if (term_is_share(term)) {
			row->parts = apportion(source, place, values[i]);
			values[i] = parts_select(&row->parts, opev_term_modes(term));
			model = source->model;
		}
		row->machine_wide |= source->machine_wide;
		if (source->only_cpus && place == ALL_PLACES)
			row->only_cpus = source->only_cpus;
		*(source->on_tasks ? &row->thread : &row->cpu) = place;
		/* A CPU's counter has timed itself, free of any delay in opev's reading it. */
		if (!source->on_tasks && !source_is_level(source) &&
		    values[i].status != OPEV_NOT_COUNTED)
			row->elapsed = (double)readings_mean_enabled(source, place) / NS_PER_SECOND;
	}
	row->value = opev_event_value(request->event, values, row->elapsed);
	if (row->value.status == OPEV_ESTIMATED) {
		row->model = model;
		row->has_parts = !opev_event_formula(request->event);
	}
	if (row->has_parts)
		row->parts = in_event_unit(request->event, &row->parts, row->elapsed);
	free(values);
}

/* The places that get a row each, or NULL for one row in all. */
static const struct ids *places_apart(const struct request *request, bool separate)
{
	const struct source *const first = request->sources[0];

	for (size_t i = 0; i < request->term_count; i++) {
		const struct source *const source = request->sources[i];

		if (source->on_tasks != first->on_tasks ||
		    source->machine_wide != first->machine_wide ||
		    !ids_equal(&source->places, &first->places))
			return NULL;
		/* Levels, such as temperatures, do not add up. */
		separate |= source_is_level(source) && source->places.count > 1;
	}
	return first && separate ? &first->places : NULL;
}

void rows_collect(struct rows *rows, const struct requests *requests, bool separate)
{
	for (size_t i = 0; i < requests->count; i++) {
		const struct request *const request = &requests->items[i];

		if (request->omitted)
			continue;
		if (request->reason) {
			append(rows, request)->value =
				(struct opev_value){ .status = OPEV_NOT_COUNTED,
						     .reason = request->reason };
			continue;
		}

		const struct ids *const places = places_apart(request, separate);

		if (!places)
			add_row(rows, request, ALL_PLACES);
		for (size_t j = 0; places && j < places->count; j++)
			add_row(rows, request, places->items[j]);
	}
}
