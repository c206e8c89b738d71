/* SPDX-License-Identifier: MIT */
/*
 * A group file puts events on named counters, under EVENTSET, and has formulas over those counters,
 * under METRICS. LIKWID writes a vendor's EVENT.MASK as EVENT_MASK.
 */
#include "tools/import/lists.h"

#include <errno.h>
#include <opev-spec.h>
#include <stdlib.h>

#include "support/file.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS

enum { MAX_COUNTERS = 512, MAX_METRICS = 512 };

/* Counters, by pattern, whose events have no name in the vendors' lists or a prefix there. */
static const struct {
	const char *counters, *event, *expression;
} synonyms[] = {
	{ "FIXC*", "INSTR_RETIRED_ANY", "instructions" },
	{ "FIXC*", "CPU_CLK_UNHALTED_CORE", "cycles" },
	{ "FIXC*", "CPU_CLK_UNHALTED_REF", "ref\\-cycles" },
	{ "FIXC*", "ACTUAL_CPU_CLOCK", "msr@aperf@" },
	{ "FIXC*", "MAX_CPU_CLOCK", "msr@mperf@" },
	{ "PWR*", "PWR_PKG_ENERGY", "power@energy\\-pkg@" },
	{ "PWR*", "RAPL_PKG_ENERGY", "power@energy\\-pkg@" },
	{ "PWR*", "PWR_PP0_ENERGY", "power@energy\\-cores@" },
	{ "PWR*", "PWR_PP1_ENERGY", "power@energy\\-gpu@" },
	{ "PWR*", "PWR_DRAM_ENERGY", "power@energy\\-ram@" },
	{ "PWR*", "PWR_PLATFORM_ENERGY", "power@energy\\-psys@" },
	{ "TMA*", "RETIRING", "topdown\\-retiring / TOPDOWN.SLOTS" },
	{ "TMA*", "BAD_SPECULATION", "topdown\\-bad\\-spec / TOPDOWN.SLOTS" },
	{ "TMA*", "FRONTEND_BOUND", "topdown\\-fe\\-bound / TOPDOWN.SLOTS" },
	{ "TMA*", "BACKEND_BOUND", "topdown\\-be\\-bound / TOPDOWN.SLOTS" },
};

static const struct {
	const char *counters, *prefix;
} prefixes[] = {
	{ "PMC*,FIXC*", "" },	       { "MBOX*", "UNC_M_" }, { "CBOX*", "UNC_C_" },
	{ "CBOX*", "UNC_CHA_" },       { "BBOX*", "UNC_H_" }, { "QBOX*,SBOX*", "UNC_Q_" },
	{ "QBOX*,SBOX*", "UNC_UPI_" },
};

static const struct {
	const char *option, *field;
} options[] = {
	{ "EDGEDETECT", "edge" },
	{ "THRESHOLD", "cmask" },
	{ "INVERT", "inv" },
	{ "ANYTHREAD", "any" },
};

static const struct {
	const char *name, *expression;
} variables[] = {
	{ "time", "duration_time" },
	{ "inverseClock", "1 / #system_tsc_freq" },
	{ "num_sockets", "#num_packages" },
};

struct counter {
	const char *name; /* with its options, as formulas have it */
	const char *event;
	const char *expression; /* NULL if opev has no such event */
	bool is_used;		/* by the metric at hand */
};

struct group {
	struct opev_ctx *ctx;
	const char *name;
	LIST_OF(struct counter) counters;
	json_t *rows;
};

static bool is_known(const struct group *group, const char *name)
{
	struct opev_plan *plan;
	enum opev_entry_kind kind;

	if (opev_find_definition(group->ctx, name, &kind) != OPEV_LAYER_NONE)
		return kind == OPEV_ENTRY_NATIVE;
	if (opev_resolve(group->ctx, name, &plan) < 0)
		return false;
	opev_plan_free(plan);
	return true;
}

/* Tries the name whole, and then with each underscore as the dot before a mask. */
static const char *find_spelling(const struct group *group, char *name)
{
	if (is_known(group, name))
		return name;
	for (char *dot = name; (dot = strchr(dot, '_')); *dot++ = '_') {
		*dot = '.';
		if (is_known(group, name))
			return name;
	}
	return NULL;
}

/* OPTION:OPTION=N as a comma list of fields, or NULL if one has no counterpart. */
static const char *read_options(struct span list)
{
	const char *terms = "";

	for (struct span value, name;
	     span_next(&list, ':', &value) && span_next(&value, '=', &name);) {
		size_t i = 0;

		while (i < ARRAY_LENGTH(options) && !span_matches(name, options[i].option))
			i++;
		if (i == ARRAY_LENGTH(options))
			return NULL;
		terms = FORMAT("%s%s%s=%.*s", terms, *terms ? "," : "", options[i].field,
			       SPAN_ARGS(value.start ? value : span_of("1")));
	}
	return terms;
}

static const char *find_expression(struct group *group, const struct counter *counter)
{
	const char *const colon = strchr(counter->name, ':'), *name = NULL;
	const char *const terms = colon ? read_options(span_of(colon + 1)) : "";

	if (!terms || counter->event[strspn(counter->event, WORD_CHARACTERS)])
		return NULL;
	for (size_t i = 0; !colon && i < ARRAY_LENGTH(synonyms); i++)
		if (patterns_match(synonyms[i].counters, counter->name) &&
		    span_matches(span_of(counter->event), synonyms[i].event))
			return synonyms[i].expression;
	for (size_t i = 0; !name && i < ARRAY_LENGTH(prefixes); i++)
		if (patterns_match(prefixes[i].counters, counter->name))
			name = find_spelling(group,
					     FORMAT("%s%s", prefixes[i].prefix, counter->event));
	return name && *terms ? FORMAT("%s@%s@", name, terms) : name;
}

static int add_counter(struct group *group, struct span line)
{
	const size_t length = strcspn(line.start, BLANKS);

	if (length >= line.length || group->counters.count == MAX_COUNTERS)
		return -EINVAL;

	struct counter counter = {
		.name = FORMAT("%.*s", (int)length, line.start),
		.event = FORMAT("%.*s", SPAN_ARGS(span_trim(span_from(line, length)))),
	};

	counter.expression = find_expression(group, &counter);
	cli_must(LIST_ADD(&cli_arena, &group->counters, counter) == 0 ? group : NULL);
	return 0;
}

/* A formula may name a counter with its options or without. */
static bool is_named(const struct counter *counter, const char *text)
{
	return span_matches(span_of(text), counter->name) ||
	       span_matches((struct span){ counter->name, strcspn(counter->name, ":") }, text);
}

/* LIKWID has a counter on each instance of an uncore PMU, where opev has their sum. */
static bool are_instances(const struct counter *left, const struct counter *right)
{
	return patterns_match("?BOX*", left->name) && right->expression &&
	       strcmp(left->expression, right->expression) == 0;
}

struct metric {
	struct group *group;
	json_t *row;
};

static const char *alias_operand(void *user, const struct opev_operand *operand)
{
	const struct metric *const metric = user;
	struct group *const group = metric->group;

	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++)
		if (span_matches(span_of(operand->text), variables[i].name)) {
			row_add_alias(metric->row, operand->text, variables[i].expression);
			return "";
		}
	for (size_t i = 0; i < group->counters.count; i++) {
		struct counter *const counter = &group->counters.items[i];
		size_t first = 0;

		if (!is_named(counter, operand->text))
			continue;
		if (!counter->expression) {
			row_refuse(metric->row, FORMAT("opev has no event for LIKWID's %s on %s",
						       counter->event, counter->name));
			return NULL;
		}
		while (first < i && !are_instances(counter, &group->counters.items[first]))
			first++;
		counter->is_used = true;
		row_add_alias(metric->row, operand->text, first == i ? counter->expression : "0");
		return "";
	}
	row_refuse(metric->row, FORMAT("%s is not a counter of the group", operand->text));
	return NULL;
}

static bool uses_some_instances(const struct group *group)
{
	LIST_FOR_EACH(struct counter, used, &group->counters)
		for (size_t i = 0; used->is_used && i < group->counters.count; i++)
			if (!group->counters.items[i].is_used &&
			    are_instances(used, &group->counters.items[i]))
				return true;
	return false;
}

/* "L2 load bandwidth" in the group L2 is L2_L2_load_bandwidth. */
static const char *metric_name(struct group *group, struct span title)
{
	char *const name = FORMAT("%s %.*s", group->name, SPAN_ARGS(title)), *end = name;

	for (const char *c = name; *c; c++)
		if (strchr(WORD_CHARACTERS, *c))
			*end++ = *c;
		else if (end > name && end[-1] != '_')
			*end++ = '_';
	end -= end > name && end[-1] == '_';
	*end = '\0';
	return name;
}

/* TITLE [UNIT] FORMULA, with no blanks in the formula. */
static int add_metric(struct group *group, struct span line)
{
	size_t cut = line.length;

	while (cut && !is_blank(line.start[cut - 1]))
		cut--;
	if (!cut || json_array_size(group->rows) == MAX_METRICS)
		return -EINVAL;

	const char *const formula = FORMAT("%.*s", SPAN_ARGS(span_from(line, cut)));
	const struct span label = span_trim((struct span){ line.start, cut });
	struct span rest = label, title, unit = span_of("");
	char *unused = NULL;

	span_next(&rest, '[', &title);
	span_next(&rest, ']', &unit);

	struct metric metric = {
		group,
		row_new_metric(metric_name(group, title), formula, FORMAT("%.*s", SPAN_ARGS(unit)),
			       FORMAT("%.*s", SPAN_ARGS(label))),
	};

	for (size_t i = 0; i < group->counters.count; i++)
		group->counters.items[i].is_used = false;
	/* Bad syntax is reported when the row is imported. */
	if (opev_formula_translate(formula, alias_operand, NULL, &metric, &unused) == 0 &&
	    uses_some_instances(group))
		row_refuse(metric.row, "the metric needs the count of one PMU among several");
	free(unused);
	row_add_group(metric.row, group->name);
	json_array_append_new(group->rows, metric.row);
	return 0;
}

static int read_lines(struct group *group, const char *path, struct span text)
{
	int (*add)(struct group * group, struct span line) = NULL;
	struct span line;
	const char line_end = memchr(text.start, '\n', text.length) ? '\n' : '\r';

	for (unsigned number = 1; span_next(&text, line_end, &line); number++) {
		line = span_trim(line);
		if (span_matches(line, "LONG"))
			break;
		if (span_matches(line, "EVENTSET"))
			add = add_counter;
		else if (span_matches(line, "METRICS"))
			add = add_metric;
		else if (add && line.length && line.start[0] != '#' && add(group, line) < 0) {
			cli_error("%s:%u: expected %s, and at most %d of them", path, number,
				  add == add_counter ? "a counter and an event"
						     : "a title and a formula",
				  add == add_counter ? MAX_COUNTERS : MAX_METRICS);
			return -EINVAL;
		}
	}
	if (!group->counters.count)
		cli_error("%s is not one of LIKWID's groups: it has no counters under EVENTSET",
			  path);
	return group->counters.count ? 0 : -EINVAL;
}

int likwid_rows(struct opev_ctx *ctx, const char *path, json_t **rows)
{
	static const char byte_order_mark[] = "\xef\xbb\xbf";
	struct group group = { .ctx = ctx, .rows = cli_must(json_array()) };
	char *text;
	size_t length;
	const int result =
		file_read(&cli_arena, strcmp(path, "-") == 0 ? "/dev/stdin" : path, &text, &length);
	const int stem = strcmp(path, "-") == 0 ? 0 : (int)strcspn(basename(path), ".");
	int read = -EINVAL;

	group.name = stem ? FORMAT("%.*s", stem, basename(path)) : "GROUP";
	if (result < 0)
		cli_error("%s: %s", path, strerror(-result));
	else if (memchr(text, '\0', length))
		cli_error("%s has NUL bytes: it is UTF-16 or not text; save it as UTF-8", path);
	else if (strncmp(text, byte_order_mark, strlen(byte_order_mark)) == 0)
		read = read_lines(&group, path, span_of(text + strlen(byte_order_mark)));
	else
		read = read_lines(&group, path, span_of(text));
	if (read < 0)
		json_decref(group.rows);
	*rows = group.rows;
	return read;
}
