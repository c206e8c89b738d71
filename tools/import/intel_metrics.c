/* SPDX-License-Identifier: MIT */
/*
 * Intel's metrics are formulas over aliases, which stand for events and constants in the spelling
 * of Intel's own tools. Each alias becomes an expression in perf's spelling.
 */
#include "tools/import/lists.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

static const struct {
	const char *name, *expression;
} synonyms[] = {
	{ "DURATIONTIMEINSECONDS", "duration_time" },
	{ "DURATIONTIMEINMILLISECONDS", "1000 * duration_time" },
	{ "HYPERTHREADING_ON", "#smt_on" },
	{ "THREADS_PER_CORE", "#num_cpus / #num_cores" },
	{ "CORES_PER_SOCKET", "#num_cores / #num_packages" },
	{ "SOCKET_COUNT", "#num_packages" },
	{ "CHAS_PER_SOCKET", "source_count(UNC_CHA_CLOCKTICKS)" },
	{ "SYSTEM_TSC_FREQ", "#system_tsc_freq" },
	{ "system.sockets[0].cpus.count * system.socket_count", "#num_cpus" },
	{ "PERF_METRICS.RETIRING", "topdown\\-retiring" },
	{ "PERF_METRICS.BAD_SPECULATION", "topdown\\-bad\\-spec" },
	{ "PERF_METRICS.FRONTEND_BOUND", "topdown\\-fe\\-bound" },
	{ "PERF_METRICS.BACKEND_BOUND", "topdown\\-be\\-bound" },
	{ "PERF_METRICS.HEAVY_OPERATIONS", "topdown\\-heavy\\-ops" },
	{ "PERF_METRICS.BRANCH_MISPREDICTS", "topdown\\-br\\-mispredict" },
	{ "PERF_METRICS.FETCH_LATENCY", "topdown\\-fetch\\-lat" },
	{ "PERF_METRICS.MEMORY_BOUND", "topdown\\-mem\\-bound" },
	/* The formulas take these to tick every 61 and 15.6 microjoules; Linux gives joules. */
	{ "UNC_PKG_ENERGY_STATUS", "power@energy\\-pkg@ / 61e-6" },
	{ "FREERUN_PKG_ENERGY_STATUS", "power@energy\\-pkg@ / 61e-6" },
	{ "FREERUN_DRAM_ENERGY_STATUS", "power@energy\\-ram@ / 15.6e-6" },
};

/* The words that end in a number. */
static const struct {
	const char *start, *field;
	unsigned shift;
} settings[] = {
	{ "c", "cmask", 0 },	     { "e", "edge", 0 },	  { "i", "inv", 0 },
	{ "eq", "eq", 0 },	     { "u", "umask", 0 },	  { "ocr_msr_val=", "config1", 0 },
	{ "opc=", "filter_opc", 0 }, { "tid=", "filter_tid", 0 }, { "filter1=", "config1", 32 },
};

struct event {
	const char *name, *terms, *modes;
	bool is_one_unit;
};

static int take_setting(struct event *event, struct span word)
{
	for (size_t i = 0; i < ARRAY_LENGTH(settings); i++) {
		const size_t length = strlen(settings[i].start);
		const char *field = settings[i].field;
		uint64_t value;

		if (word.length <= length ||
		    strncasecmp(word.start, settings[i].start, length) != 0 ||
		    read_number(word.start + length, &value) != word.start + word.length ||
		    value > UINT64_MAX >> settings[i].shift)
			continue;
		/* The servers' uncore drivers have another name for the counter mask. */
		if (i == 0 && patterns_match("UNC_*", event->name) &&
		    !patterns_match("UNC_ARB_*", event->name))
			field = "thresh";
		event->terms = FORMAT("%s%s%s=%#" PRIx64, event->terms, *event->terms ? "," : "",
				      field, value << settings[i].shift);
		return 0;
	}
	return -ENOENT;
}

static int take_word(struct event *event, struct span word)
{
	if (span_matches(word, "sup"))
		event->modes = "k";
	else if (span_matches(word, "user"))
		event->modes = "u";
	else if (span_matches(word, "retire_latency"))
		event->modes = "R";
	else if (span_matches(word, "one_unit"))
		event->is_one_unit = true;
	else
		return span_matches(word, "perf_metrics") ? 0 : take_setting(event, word);
	return 0;
}

/* NAME:WORD:WORD as an expression, or NULL if a word has no counterpart. */
static const char *event_expression(const char *text)
{
	struct event event = { .terms = "", .modes = "" };
	struct span rest = span_of(text), word;

	if (!span_next(&rest, ':', &word) || strlen(text) > MAX_NAME_BYTES)
		return NULL;
	event.name = FORMAT("%.*s", SPAN_ARGS(word));
	while (span_next(&rest, ':', &word))
		if (take_word(&event, word) < 0)
			return NULL;

	const char *const operand =
		*event.terms ? FORMAT("%s@%s@%s", event.name, event.terms, event.modes)
			     : FORMAT("%s%s%s", event.name, *event.modes ? ":" : "", event.modes);

	return event.is_one_unit
		       ? FORMAT("%s / source_count(%s) / #num_packages", operand, event.name)
		       : operand;
}

static const char *find_expression(const json_t *metric, const char *name)
{
	/* The top-down metrics mean by it one CPU's ticks during the run, and not their rate. */
	if (strcmp(name, "SYSTEM_TSC_FREQ") == 0 &&
	    strcmp(row_text(metric, "Category"), "TMA") == 0)
		return "#system_tsc_freq * duration_time";
	for (size_t i = 0; i < ARRAY_LENGTH(synonyms); i++)
		if (strcmp(name, synonyms[i].name) == 0)
			return synonyms[i].expression;
	return event_expression(name);
}

static void add_alias(json_t *row, const json_t *metric, const char *alias, const char *name)
{
	const char *const expression = find_expression(metric, name);

	if (expression)
		row_add_alias(row, alias, expression);
	else
		row_refuse(row, FORMAT("a formula cannot say %s", name));
}

/* ALIAS[0] is the count of the first PMU that has the event. It becomes an alias of its own. */
static const char first_unit[] = "[0]", first_unit_alias[] = "__0";

static void add_operand(json_t *row, const json_t *metric, const json_t *operand)
{
	const char *const alias = row_text(operand, "Alias");
	const char *const first_alias = FORMAT("%s%s", alias, first_unit_alias);

	add_alias(row, metric, alias, row_text(operand, "Name"));
	if (strstr(row_text(row, "MetricExpr"), first_alias))
		add_alias(row, metric, first_alias,
			  FORMAT("%s:one_unit", row_text(operand, "Name")));
}

static json_t *metric_row(const json_t *metric)
{
	static const char *const operand_keys[] = { "Events", "Constants" };
	const char *const parent = row_text(metric, "ParentCategory");
	const char *const unit = row_text(metric, "UnitOfMeasure");
	char *const formula = FORMAT("%s", row_text(metric, "Formula"));

	for (char *index = formula; (index = strstr(index, first_unit));)
		memcpy(index, first_unit_alias, strlen(first_unit_alias));

	json_t *const row = row_new_metric(row_text(metric, "MetricName"), formula, unit,
					   row_description(metric));

	row_add_group(row, row_text(metric, "MetricGroup"));
	if (*parent)
		row_add_group(row, FORMAT("%s_group", parent));
	/* This one is used without being declared. */
	row_add_alias(row, synonyms[0].name, synonyms[0].expression);
	for (size_t key = 0; key < ARRAY_LENGTH(operand_keys); key++) {
		const json_t *const operands = json_object_get(metric, operand_keys[key]);

		for (size_t i = 0; i < json_array_size(operands); i++)
			add_operand(row, metric, json_array_get(operands, i));
	}
	return row;
}

json_t *intel_metric_rows(json_t *top)
{
	const json_t *const metrics = json_object_get(top, "Metrics");
	json_t *const latencies = json_object_get(top, "Data"), *latency;
	const char *name;

	if (!json_is_array(metrics) &&
	    !(json_is_object(latencies) && json_object_get(top, "Platform")))
		return NULL;

	json_t *const rows = cli_must(json_array());

	for (size_t i = 0; i < json_array_size(metrics); i++)
		json_array_append_new(rows, metric_row(json_array_get(metrics, i)));
	json_object_foreach(latencies, name, latency) json_array_append_new(
		rows, cli_must(json_pack("{ss sO*}", "LatencyOf", name, "RetirementLatencyMean",
					 json_object_get(latency, "MEAN"))));
	return rows;
}
