/* SPDX-License-Identifier: MIT */
/* opev import json: Intel's, Arm's and the kernel's lists in, an event file out. */
#include <stdlib.h>
#include <string.h>

#include "tools/import/definitions.h"

/* Why a row can be neither an event nor a formula, or NULL. */
static const char *check_row(const json_t *row)
{
	if (row_refusal(row))
		return row_refusal(row);
	if (row_has(row, "ArchStdEvent"))
		return "its ArchStdEvent is not found; keep the architecture's common .json files "
		       "in "
		       "a folder above the model's";
	if (!row_has(row, "EventName") && !row_has(row, "MetricName") && !row_has(row, "LatencyOf"))
		return "it has neither an EventName nor a MetricName";
	if (row_has(row, "Compat"))
		return "it is for one revision of a device (Compat), which an event file cannot "
		       "test";
	return NULL;
}

static void skip_row(struct definitions *all, const struct list *list, size_t index,
		     const char *reason)
{
	static const char *const keys[] = { "ArchStdEvent", "EventName", "MetricName" };
	const char *name = "";

	for (size_t i = 0; i < ARRAY_LENGTH(keys) && !*name; i++)
		name = row_text(json_array_get(list->rows, index), keys[i]);
	definitions_skip(all,
			 *name ? name : FORMAT("row %zu of %s", index + 1, basename(list->path)),
			 reason);
}

static bool is_in_table(const char *table, const struct list *list, const json_t *row)
{
	const char *const pmu = row_pmu(row, list->core_pmu);

	return row_has(row, "EventName") &&
	       (strcmp(table, "uncore") == 0 ? !is_core_pmu(pmu)
					     : !*pmu || strcmp(pmu, table) == 0);
}

static void drop_unusable_rows(struct definitions *all, const struct list *list)
{
	const char *const table = all->options->table;

	/* The other file has only descriptions, of the groups that the metrics name. */
	if (!list->rows && !table && strcmp(basename(list->path), "metricgroups.json") != 0)
		definitions_skip(all, basename(list->path), "the file is not a list of events");
	for (size_t i = 0; i < json_array_size(list->rows); i++) {
		const json_t *const row = json_array_get(list->rows, i);
		/* The kernel's counter.json says how many counters each PMU has. */
		const bool is_wanted = table ? is_in_table(table, list, row)
					     : !json_object_get(row, "CountersNumGeneric");
		const char *const reason = is_wanted ? check_row(row) : NULL;

		if (reason)
			skip_row(all, list, i, reason);
		if (reason || !is_wanted)
			json_array_set_new(list->rows, i, json_null());
	}
}

static int import_lists(struct opev_ctx *ctx, bool is_for_ctx, const struct lists *lists,
			const char *cpus, const struct import_options *options)
{
	struct definitions all = definitions_start(ctx, cpus, options);

	lists_add_standard_events(lists);
	printf("# Printed by opev import %s.%s\n", lists->likwid_ctx ? "likwid" : "json",
	       options->no_descriptions
		       ? ""
		       : " The descriptions are the lists' own, under their licence.");
	for (const struct list *list = lists->items; list < lists->items + lists->count; list++) {
		if (!options->table) {
			fputs("\n# From ", stdout);
			print_on_one_line(stdout, basename(list->path));
			putchar('\n');
		}
		/* What perf lists is for this machine, if that has any core PMU. */
		all.is_for_ctx =
			!options->table &&
			(is_for_ctx || (!cpus && opev_ctx_has_core_pmu(ctx) &&
					row_has(json_array_get(list->rows, 0), ROW_IS_PERFS)));
		drop_unusable_rows(&all, list);
		import_events(&all, list);
	}
	if (!options->table) {
		const bool is_unchecked = !is_for_ctx && !all.events;

		putchar('\n');
		import_metrics(&all,
			       is_for_ctx     ? OTHER_EVENTS_INSTALLED
			       : is_unchecked ? OTHER_EVENTS_ANY
					      : OTHER_EVENTS_NONE,
			       lists);
		fflush(stdout);
		if (is_unchecked && all.formulas)
			fputs("opev: note: the metrics' events are taken on trust; --cpu-type "
			      "checks them\n",
			      stderr);
	}
	return definitions_finish(&all);
}

int main(int argc, const char **argv)
{
	const struct import_options *options;

	argv[0] = "opev import";

	const char **const operands = import_parse(argc, argv, &options);
	const char *const core_pmu = options->core_pmu, *const table = options->table;
	struct opev_opts opts = cli_context_options();
	const char *const cpus = opts.cpu_type;

	if (!operands[0] || !operands[1])
		return cli_usage_error("import %s needs a file or a folder",
				       operands[0] ? operands[0] : "json");
	if (cpus && !is_plain_value(cpus))
		return cli_usage_error("--cpu-type: '%s' is not a CPU type", cpus);
	if (core_pmu && !is_plain_value(core_pmu))
		return cli_usage_error("--pmu: '%s' is not the name of a PMU", core_pmu);
	if (table && strcmp(table, "core") != 0 && strcmp(table, "uncore") != 0 &&
	    !(*table && is_core_pmu(table)))
		return cli_usage_error(
			"--table takes core, uncore or a PMU such as cpu_atom, not '%s'", table);

	const bool is_likwid = strcmp(operands[0], "likwid") == 0;
	struct opev_opts quiet = opts;
	struct opev_ctx *ctx = NULL;

	if (is_likwid && (core_pmu || table))
		return cli_usage_error("%s is for import json", table ? "--table" : "--pmu");
	/* For lists the type may be just a label: a pattern, or a CPU that no map has yet. */
	quiet.on_diag = NULL;

	const bool is_for_ctx = is_likwid || (cpus && opev_ctx_new(&quiet, &ctx) == 0);

	opts.cpu_type = is_for_ctx ? cpus : NULL;

	int result = ctx ? 0 : opev_ctx_new(&opts, &ctx);
	struct lists lists = { .likwid_ctx = is_likwid ? ctx : NULL };

	for (const char **path = operands + 1; *path && result == 0; path++)
		result = lists_read(&lists, *path, is_likwid ? "" : core_pmu);
	if (result == 0)
		result = import_lists(ctx, is_for_ctx, &lists, cpus, options);
	opev_ctx_free(ctx);
	lists_free(&lists);
	return cli_finish(result == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}
