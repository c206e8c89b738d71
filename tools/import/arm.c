/* SPDX-License-Identifier: MIT */
/* Arm's telemetry specifications have an object of events by name, and its PMU data an array. */
#include "tools/import/arm.h"

#include <string.h>

#include "tools/cli.h"
#include "tools/import/row.h"

static bool reaches_counters(const json_t *event)
{
	const json_t *const accesses = json_object_get(event, "accesses");

	for (size_t i = 0; i < json_array_size(accesses); i++) {
		const char *const access = json_string_value(json_array_get(accesses, i));

		if (access && strcmp(access, "PMU") == 0)
			return true;
	}
	return !accesses && !json_is_true(json_object_get(event, "trace_only"));
}

static void add_event(json_t *rows, const char *name, const json_t *event)
{
	json_t *const row = cli_must(
		json_pack("{ss sO* ss}", "EventName", name, "EventCode",
			  json_object_get(event, "code"), "BriefDescription",
			  row_text(event, row_has(event, "title") ? "title" : "description")));

	if (!reaches_counters(event))
		row_refuse(row, "only the trace unit sees it");
	json_array_append_new(rows, row);
}

json_t *arm_rows(json_t *top)
{
	json_t *const events = json_object_get(top, "events"), *event;
	const char *name;

	if (!json_is_object(events) && !json_is_array(events))
		return NULL;

	json_t *const rows = cli_must(json_array());

	json_object_foreach(events, name, event) add_event(rows, name, event);
	for (size_t i = 0; (event = json_array_get(events, i)); i++)
		add_event(rows, row_text(event, "name"), event);
	return rows;
}
