/* SPDX-License-Identifier: MIT */
/* Defines a formula for each metric, after those that it is built on. */
#include "tools/import/definitions.h"

#include <errno.h>
#include <stdlib.h>

#include "tools/import/operands.h"

/* Under the limit of event files on formulas within formulas. */
enum { MAX_METRIC_DEPTH = 24 };

static const char too_deep[] = "the metric is nested too deeply";

struct metrics {
	struct definitions *all;
	enum other_events others;
	/* Both are by definition_key(). */
	json_t *pending; /* the [row, PMU] of the metrics not yet tried */
	json_t *named;	 /* every event and metric of the lists, even one that is skipped */
	json_t *latencies, *sets;
	unsigned depth;
};

struct translation {
	struct metrics *metrics;
	struct operand_scope scope;
	const json_t *row;
	bool tests_events;
};

static void import_pending(struct metrics *metrics, const char *name, const char *pmu);

static const json_t *find_by_key(const json_t *object, const char *name, const char *pmu)
{
	const json_t *const found = json_object_get(object, definition_key(name, pmu));

	return found || !*pmu ? found : find_by_key(object, name, "");
}

/* The scale of an event that opev has without the lists, or 0. */
static double installed_scale(const struct metrics *metrics, const char *name)
{
	struct opev_plan *plan;

	if (opev_resolve(metrics->all->ctx, name, &plan) < 0)
		return metrics->others == OTHER_EVENTS_ANY ||
		       (metrics->others == OTHER_EVENTS_INSTALLED &&
			opev_find_definition(metrics->all->ctx, name, NULL) ==
				OPEV_LAYER_INSTALLED);

	const struct opev_event *const event = opev_plan_sole_event(plan);
	const bool is_kernels = event && (opev_event_source(event) == OPEV_SOURCE_GENERIC ||
					  opev_event_source(event) == OPEV_SOURCE_SOFTWARE);
	double scale = 0;

	if (event && !opev_event_formula(event) &&
	    (is_kernels || metrics->others != OTHER_EVENTS_NONE))
		scale = opev_term_scale(opev_event_term(event, 0));
	opev_plan_free(plan);
	return scale;
}

static double find_scale(void *user, const char *name)
{
	struct translation *const self = user;
	struct metrics *const metrics = self->metrics;
	const char *const pmu = self->scope.pmu;

	if (definitions_scale(metrics->all, name, pmu) == 0) {
		import_pending(metrics, name, pmu);
		import_pending(metrics, name, "");
	}

	double scale = definitions_scale(metrics->all, name, pmu);

	if (scale > 0 || find_by_key(metrics->named, name, pmu))
		return scale;
	scale = installed_scale(metrics, name);
	/* A branch that has_event() turns off may name an event that no list has. */
	return scale == 0 && self->tests_events ? 1 : scale;
}

static double find_latency(void *user, const char *name)
{
	const struct translation *const self = user;
	const json_t *const mean = find_by_key(self->metrics->latencies, name, self->scope.pmu);
	const char *end;
	double value;

	if (json_is_string(mean))
		return parse_real(json_string_value(mean), &end, &value) && !*end ? value : -1;
	return json_is_number(mean) ? json_number_value(mean) : -1;
}

static bool has_pmu(void *user, const char *pmu)
{
	const struct translation *const self = user;

	return json_object_get(self->metrics->all->pmus, pmu);
}

static void keep_syntax_error(void *user, const struct opev_diag *diag)
{
	struct translation *const self = user;

	self->scope.fault = FORMAT("the metric's expression is not understood: %s", diag->message);
}

static const char *translate(struct translation *self, const char *expression);

static const char *write_operand(void *user, const struct opev_operand *operand)
{
	struct translation *const self = user;
	const char *const meaning =
		self->scope.is_in_alias ? NULL : row_alias(self->row, operand->text);

	if (!meaning)
		return operand_text(&self->scope, operand);
	self->scope.is_in_alias = true;
	/* Intel's formulas ask "( b > = 0 )" of a retire latency, or else take a fixed cost. */
	self->scope.is_guarded =
		strstr(row_text(self->row, "MetricExpr"), FORMAT("( %s > = 0 )", operand->text));

	const char *const text = translate(self, meaning);

	self->scope.is_in_alias = self->scope.is_guarded = false;
	return text && strchr(meaning, ' ') ? FORMAT("(%s)", text) : text;
}

/* Gives a formula, or NULL with the scope's fault set. */
static const char *translate(struct translation *self, const char *expression)
{
	char *text;
	const int result =
		opev_formula_translate(expression, write_operand, keep_syntax_error, self, &text);

	cli_must(result == -ENOMEM ? NULL : self);
	if (result == -E2BIG)
		self->scope.fault = too_deep;
	if (result < 0)
		return NULL;

	const char *const formula = FORMAT("%s", text);

	free(text);
	return formula;
}

/* One set serves every kind of core: each member is counted on those that define it. */
static void join_set(const struct metrics *metrics, struct span group,
		     const struct definition *member)
{
	json_t *const sets = metrics->sets;
	char *name = FORMAT("%.*s", SPAN_ARGS(group));

	for (char *blank = name; (blank = strpbrk(blank, BLANKS));)
		*blank = '_';
	/* Nobody chose perf's groups, so they give way. */
	if (row_has(member->row, ROW_IS_PERFS) && hides_shipped(metrics->all, FORMAT("@%s", name)))
		name = FORMAT("%s_metrics", name);

	const char *const key = definition_key(name, "");

	if (!json_object_get(sets, key))
		json_object_set_new(sets, key,
				    cli_must(json_pack("{ss s{}}", "name", name, "members")));
	json_object_set_new(json_object_get(json_object_get(sets, key), "members"), member->name,
			    json_true());
}

static void define(struct translation *self, struct definition definition, const char *formula)
{
	struct metrics *const metrics = self->metrics;

	definition.words =
		FORMAT("formula:\"%s\"%s", formula,
		       self->scope.is_approximate
			       ? " approximate:\"a constant stands in for a retire latency\""
			       : "");
	if (definitions_add(metrics->all, &definition) < 0)
		return;
	metrics->all->formulas++;
	for (struct span groups = span_of(row_text(self->row, "MetricGroup")), group;
	     span_next(&groups, ';', &group);)
		if (span_trim(group).length)
			join_set(metrics, span_trim(group), &definition);
	if (self->scope.is_approximate)
		definitions_doubt(metrics->all, definition.name,
				  "imported as approximate, with a constant for a retire latency");
}

static void import_metric(struct metrics *metrics, const json_t *row, const char *pmu)
{
	const struct definition definition = { row_text(row, "MetricName"), pmu, NULL, row };
	const char *const expression = row_text(row, "MetricExpr");
	struct translation self = {
		.metrics = metrics,
		.scope = { pmu, find_scale, find_latency, has_pmu, &self, .fault = too_deep },
		.row = row,
		.tests_events = strstr(expression, "has_event"),
	};
	const char *formula = row_text(row, ROW_FORMULA);

	if (++metrics->depth > MAX_METRIC_DEPTH)
		formula = NULL;
	else if (!*formula)
		formula = translate(&self, expression);
	metrics->depth--;
	if (formula)
		define(&self, definition, formula);
	else
		definitions_skip(metrics->all, definition.name, self.scope.fault);
}

/* A metric leaves `pending` before it is read, so one that is built on itself fails. */
static void import_pending(struct metrics *metrics, const char *name, const char *pmu)
{
	const char *const key = definition_key(name, pmu);
	json_t *const entry = json_incref(json_object_get(metrics->pending, key));

	json_object_del(metrics->pending, key);
	if (entry)
		import_metric(metrics, json_array_get(entry, 0),
			      json_string_value(json_array_get(entry, 1)));
	json_decref(entry);
}

static void add_pending(struct metrics *metrics, json_t *queue, json_t *row, const char *pmu)
{
	const char *const name = row_text(row, "MetricName");
	const char *const key = definition_key(name, pmu);
	json_t *const entry = cli_must(json_pack("[Os]", row, pmu));

	if (json_object_get(metrics->pending, key)) {
		definitions_skip(metrics->all, name, "an earlier metric has the same name");
	} else {
		json_object_set(metrics->pending, key, entry);
		json_array_append(queue, entry);
	}
	json_decref(entry);
}

static void index_row(struct metrics *metrics, json_t *queue, json_t *row, const char *core_pmu)
{
	const char *const unit = row_pmu(row, core_pmu);
	/* Outside the core, each operand names its own PMU. */
	const char *const pmu = is_core_pmu(unit) ? unit : "";
	json_t *const latency = json_object_get(row, "RetirementLatencyMean");

	if (row_has(row, "MetricName")) {
		add_pending(metrics, queue, row, pmu);
		json_object_set_new(metrics->named,
				    definition_key(row_text(row, "MetricName"), pmu), json_true());
	}
	if (row_has(row, "EventName"))
		json_object_set_new(metrics->named, definition_key(row_text(row, "EventName"), pmu),
				    json_true());
	if (latency)
		json_object_set(
			metrics->latencies,
			definition_key(row_text(row, row_has(row, "LatencyOf") ? "LatencyOf"
									       : "EventName"),
				       pmu),
			latency);
}

void import_metrics(struct definitions *all, enum other_events others, const struct lists *lists)
{
	struct metrics metrics = { .all = all,
				   .others = others,
				   .pending = cli_must(json_object()),
				   .named = cli_must(json_object()),
				   .latencies = cli_must(json_object()),
				   .sets = cli_must(json_object()) };
	json_t *const queue = cli_must(json_array()), *set;
	const char *key;

	for (const struct list *list = lists->items; list < lists->items + lists->count; list++)
		for (size_t i = 0; i < json_array_size(list->rows); i++)
			index_row(&metrics, queue, json_array_get(list->rows, i), list->core_pmu);
	for (size_t i = 0; i < json_array_size(queue); i++) {
		const json_t *const entry = json_array_get(queue, i);

		import_pending(&metrics, row_text(json_array_get(entry, 0), "MetricName"),
			       json_string_value(json_array_get(entry, 1)));
	}
	json_object_foreach(metrics.sets, key, set)
		definitions_add_set(all, row_text(set, "name"), json_object_get(set, "members"));
	json_decref(queue);
	json_decref(metrics.pending);
	json_decref(metrics.named);
	json_decref(metrics.latencies);
	json_decref(metrics.sets);
}
