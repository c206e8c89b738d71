/* SPDX-License-Identifier: MIT */
/* Arm's telemetry specifications have an object of events by name, and its PMU data an array. */
#include "tools/import/lists.h"

#include <string.h>

static bool has_text(const json_t *array, const char *text)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *const item = json_string_value(json_array_get(array, i));

		if (item && strcmp(item, text) == 0)
			return true;
	}
	return false;
}

static void add_event(json_t *rows, const char *name, const json_t *event)
{
	const json_t *const accesses = json_object_get(event, "accesses");
	json_t *const row = cli_must(
		json_pack("{ss sO* ss}", "EventName", name, "EventCode",
			  json_object_get(event, "code"), "BriefDescription",
			  row_text(event, row_has(event, "title") ? "title" : "description")));

	if (accesses ? !has_text(accesses, "PMU")
		     : json_is_true(json_object_get(event, "trace_only")))
		row_refuse(row, "only the trace unit sees it");
	json_array_append_new(rows, row);
}

static void add_metrics(json_t *rows, const json_t *top)
{
	json_t *const groups = json_object_get(json_object_get(top, "groups"), "metrics");
	json_t *const metrics = json_object_get(top, "metrics"), *metric, *group;
	const char *name, *group_name;

	json_object_foreach(metrics, name, metric)
	{
		json_t *const row =
			row_new_metric(name, row_text(metric, "formula"), row_text(metric, "units"),
				       row_text(metric, "title"));

		json_object_foreach(groups, group_name,
				    group) if (has_text(json_object_get(group, "metrics"), name))
			row_add_group(row, group_name);
		json_array_append_new(rows, row);
	}
}

static void add_all(json_t *rows, const json_t *top)
{
	json_t *const events = json_object_get(top, "events"), *event;
	const char *name;

	json_object_foreach(events, name, event) add_event(rows, name, event);
	for (size_t i = 0; (event = json_array_get(events, i)); i++)
		add_event(rows, row_text(event, "name"), event);
	add_metrics(rows, top);
}

json_t *arm_rows(json_t *top)
{
	json_t *const events = json_object_get(top, "events"), *part;
	json_t *const components = json_object_get(top, "components");
	const char *name;

	if (!json_is_object(events) && !json_is_array(events) && !json_is_object(components))
		return NULL;

	json_t *const rows = cli_must(json_array());

	add_all(rows, top);
	json_object_foreach(components, name, part) add_all(rows, part);
	/* Even the events and metrics of the system as a whole are not the core's. */
	for (size_t i = 0; json_object_size(components) && i < json_array_size(rows); i++)
		row_refuse(json_array_get(rows, i),
			   "the file describes a system of components, and does not say how Linux "
			   "reaches them; opev list has the kernel's names");
	return rows;
}
