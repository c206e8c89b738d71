/* SPDX-License-Identifier: MIT */
#include "tools/count/rows.h"

#include "tools/common/cli.h"

#include <math.h>
#include <stdlib.h>

static bool adds_up(const struct opev_event *event)
{
	const struct opev_term *const term = opev_event_term(event, 0);

	return !opev_event_formula(event) &&
	       !(term && (opev_term_flags(term) & OPEV_TERM_SNAPSHOT));
}

static void add_result(struct rows *rows, const struct request *request,
		       const struct opev_result *result)
{
	struct row row = { .event = result->name,
			   .unit = opev_event_unit(result->event),
			   .value = result->value,
			   .error = result->error,
			   .elapsed = result->elapsed,
			   .cpu = result->cpu,
			   .thread = result->thread,
			   .model = result->model,
			   .only_cpus = result->only_cpus,
			   .machine_wide = result->machine_wide,
			   .cgroup = result->cgroup ? result->cgroup->name : NULL,
			   .cgroup_is_removed = result->cgroup && result->cgroup->is_removed,
			   .adds_up = adds_up(result->event),
			   .has_parts = result->parts != NULL,
			   .request = request };

	if (result->parts)
		row.parts = *result->parts;
	if (result->refusal)
		row.value.reason = join_reason(&rows->texts, result->refusal->cause,
					       refusal_hint(result->refusal));
	CLI_APPEND(rows, row);
}

void rows_add_absent(struct rows *rows, const struct request *request, const char *name,
		     const char *reason)
{
	CLI_APPEND(rows, (struct row){ .event = name,
				       .unit = "",
				       .value = { OPEV_NOT_COUNTED, .reason = reason },
				       .error = NAN,
				       .elapsed = rows->elapsed,
				       .cpu = -1,
				       .thread = -1,
				       .request = request });
}

void rows_collect(struct rows *rows, const struct requests *requests,
		  const struct opev_meter *meter)
{
	const struct opev_result *result;

	for (size_t i = 0, events = 0, next = 0; i < requests->count; i++) {
		const struct request *const request = &requests->items[i];

		if (request->pass != requests->pass)
			continue;
		if (!request->plan)
			rows_add_absent(rows, request, request->spec, request->reason);
		events += request->event_count;
		for (; (result = opev_meter_result(meter, next)) && result->index < events; next++)
			if (!requests_omit(requests, result))
				add_result(rows, request, result);
	}
}

void row_withdraw(struct row *row, const char *reason)
{
	row->value = (struct opev_value){ OPEV_NOT_COUNTED, .reason = reason };
	row->error = NAN;
	row->model = NULL;
	row->has_parts = false;
}

void row_keep_texts(struct row *row, struct arena *arena)
{
	const char **const texts[] = { &row->event,	  &row->unit,	&row->model,
				       &row->only_cpus,	  &row->cgroup, &row->thread_name,
				       &row->value.reason };

	for (size_t i = 0; i < ARRAY_LENGTH(texts); i++)
		if (*texts[i])
			*texts[i] = cli_must(arena_strdup(arena, *texts[i]));
}

void rows_free(struct rows *rows)
{
	free(rows->items);
	arena_release(&rows->texts);
}
