/* SPDX-License-Identifier: MIT */
/*
 * The output of perf list --json. An event has its terms in an Encoding and is listed for each
 * instance of its PMU, and a metric is listed for each of its groups.
 */
#include "tools/import/lists.h"

struct converter {
	json_t *rows;
	json_t *by_name;       /* the rows so far, by kind of core and name */
	const char *sole_core; /* the name of the core PMU, unless there are several */
};

/* The other events come from the kernel, which gives them to opev too. */
static bool is_vendors_event(const json_t *row)
{
	return row_has(row, "Encoding") && row_has(row, "Topic") &&
	       strcmp(row_text(row, "EventType"), "PFM event") != 0 &&
	       !patterns_match("legacy *,tool,software,hwmon,drm", row_text(row, "Topic"));
}

static const char *find_sole_core(const json_t *top)
{
	const char *sole = NULL;

	for (size_t i = 0; i < json_array_size(top); i++) {
		const char *const unit = row_text(json_array_get(top, i), "Unit");

		if (!*unit || !is_core_pmu(unit) || patterns_match("cpu_*", unit))
			continue;
		if (sole && strcmp(sole, unit) != 0)
			return "";
		sole = unit;
	}
	return sole ? sole : "";
}

/* Turns PMU/TERM,TERM/ into keys. Those that are left for Filter are checked with it. */
static void add_terms(json_t *row, const char *encoding)
{
	const char *const slash = strchr(encoding, '/'), *filter = "";
	struct span terms = { slash ? slash + 1 : "", slash ? strcspn(slash + 1, "/") : 0 }, name,
		    value;

	if (!terms.length || terms.length > MAX_NAME_BYTES)
		row_refuse(row, "its Encoding is not PMU/TERM,.../");
	while (!row_refusal(row) && span_next(&terms, ',', &value) &&
	       span_next(&value, '=', &name)) {
		const char *const number = value.start ? FORMAT("%.*s", SPAN_ARGS(value)) : "1";

		if (span_equals(name, "period"))
			row_set_text(row, "SampleAfterValue", number);
		else if (span_equals(name, "config"))
			row_set_text(row, "ConfigCode", number);
		else if (list_has("offcore_rsp,ldlat,frontend", name))
			row_set_text(row, "MSRValue", number);
		else
			filter = FORMAT("%s%.*s=%s,", filter, SPAN_ARGS(name), number);
	}
	row_set_text(row, "EventCode", "0");
	row_set_text(row, "Filter", filter);
}

/* perf puts them in the description, before any remark in brackets. */
static void add_errata(json_t *row)
{
	static const char label[] = "Spec update: ";
	const char *errata = strstr(row_description(row), label);

	if (!errata)
		return;
	errata += strlen(label);
	row_set_text(row, "Errata", FORMAT("%.*s", (int)strcspn(errata, "(."), errata));
}

/* The name of a PMU without the number of its instance. */
static const char *pmu_stem(const char *pmu)
{
	const char *const last = strrchr(pmu, '_');

	return last && last[1] && !last[1 + strspn(last + 1, DIGITS)]
		       ? FORMAT("%.*s", (int)(last - pmu), pmu)
		       : pmu;
}

static void merge(json_t *first, const json_t *row)
{
	const char *const stem = pmu_stem(row_text(row, "Unit"));

	if (row_has(row, "MetricName"))
		row_add_group(first, row_text(row, "MetricGroup"));
	else if (strcmp(row_text(first, "Unit"), stem) == 0 ||
		 strcmp(pmu_stem(row_text(first, "Unit")), stem) == 0)
		row_set_text(first, "Unit", stem);
	else
		row_refuse(first, "it is on several PMUs that differ in more than a last number");
}

static void convert(struct converter *self, json_t *row)
{
	const bool is_metric = row_has(row, "MetricName");
	const char *const unit = row_text(row, "Unit");

	if (strcmp(unit, "default_core") == 0 || strcmp(unit, self->sole_core) == 0)
		json_object_del(row, "Unit");

	const char *const pmu = row_pmu(row, "");
	const char *const key = FORMAT("%d %s %s", is_metric, is_core_pmu(pmu) ? pmu : "",
				       row_text(row, is_metric ? "MetricName" : "EventName"));
	json_t *const first = json_object_get(self->by_name, key);

	if (first) {
		merge(first, row);
		return;
	}
	if (!is_metric) {
		add_terms(row, row_text(row, "Encoding"));
		add_errata(row);
	}
	json_object_set_new(row, ROW_IS_PERFS, json_true());
	json_object_set(self->by_name, key, row);
	json_array_append(self->rows, row);
}

json_t *perf_list_rows(json_t *top)
{
	bool is_perfs = false;
	json_t *row;

	for (size_t i = 0; (row = json_array_get(top, i)); i++)
		is_perfs = is_perfs || row_has(row, "Encoding") || row_has(row, "EventType");
	if (!is_perfs)
		return NULL;

	struct converter self = { cli_must(json_array()), cli_must(json_object()),
				  find_sole_core(top) };
	size_t others = 0;

	for (size_t i = 0; (row = json_array_get(top, i)); i++) {
		if (row_has(row, "MetricName") || is_vendors_event(row))
			convert(&self, row);
		else
			others++;
	}
	if (others)
		fprintf(stderr,
			"opev: note: %zu rows need no import: they are the kernel's events, or "
			"perf's own\n",
			others);
	json_decref(self.by_name);
	return self.rows;
}
