/* SPDX-License-Identifier: MIT */
/* OpenMetrics text that is also Prometheus's older format, which node_exporter reads. */
#include "tools/common/status.h"
#include "tools/common/strings.h"
#include "tools/count/output.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The bounds of each of the first two follow it. */
enum family {
	FAMILY_EVENTS,
	FAMILY_EVENTS_BOUND,
	FAMILY_VALUE,
	FAMILY_VALUE_BOUND,
	FAMILY_CALLS,
	FAMILY_EPISODES,
	FAMILY_COUNT
};

/* The two formats name a counter's family differently. A total with no type suits both. */
static const struct {
	const char *name, *help;
	bool is_gauge;
} families[FAMILY_COUNT] = {
	[FAMILY_EVENTS] = { "opev_events_total", "An event's count so far, in its unit.", false },
	[FAMILY_VALUE] = { "opev_value", "A formula or a level, in the last interval.", true },
	[FAMILY_EVENTS_BOUND] = { "opev_events_bound_total", "A bound of an estimated count.",
				  false },
	[FAMILY_VALUE_BOUND] = { "opev_value_bound", "A bound of an estimated formula.", true },
	[FAMILY_CALLS] = { "opev_region_calls_total", "The calls of a region so far.", false },
	[FAMILY_EPISODES] = { "opev_episodes_total",
			      "A state's episodes so far, of a length from `from` ns to twice "
			      "that.",
			      false },
};

struct series {
	enum family family;
	struct opev_value value;
	double low, high; /* an interval without bounds adds its value; NAN if it has neither */
	bool has_bounds;
	const struct opev_doubt *doubts;
	const struct opev_event *event;
	const char *thread_name;
	char labels[]; /* apart from those that may change while a total goes on */
};

/* Bytes that are not UTF-8 stay apart, as the text \xNN. */
static void put_label(FILE *out, const char *name, const char *text)
{
	if (!text || !*text)
		return;
	fprintf(out, ",%s=\"", name);
	for (size_t length; *text; text += length ? length : 1) {
		length = utf8_length(text);
		if (*text == '\n')
			fputs("\\n", out);
		else if (*text == '"' || *text == '\\')
			fprintf(out, "\\%c", *text);
		else if (length == 0 || (unsigned char)*text < ' ' || *text == '\x7f')
			fprintf(out, "\\\\x%02x", (unsigned char)*text);
		else
			fwrite(text, 1, length, out);
	}
	fputc('"', out);
}

/* The caller frees them. Each starts with a comma. */
static char *labels_of(const struct row *row, enum family family)
{
	const struct opev_result *const result = &row->result;
	char *labels = NULL;
	size_t length;
	FILE *const out = cli_must(open_memstream(&labels, &length));

	if (family != FAMILY_CALLS) {
		put_label(out, "event", result->name);
		put_label(out, "unit", row_unit(row));
		put_label(out, "cgroup", row_cgroup(row));
		if (result->cpu >= 0)
			fprintf(out, ",cpu=\"%d\"", result->cpu);
		put_label(out, "scope", result->machine_wide ? "machine-wide" : NULL);
		put_label(out, "only_cpus", result->only_cpus);
	}
	if (result->thread >= 0)
		fprintf(out, ",thread=\"%d\"", result->thread);
	put_label(out, "region", row->region ? row->region->name : NULL);
	fclose(out);
	return cli_must(labels);
}

/* One number of a row. */
struct point {
	enum family family;
	struct opev_value value;
	const char *label; /* that tells it from the row's others, with its comma; or NULL */
};

/* Its key among the series, or NULL if it has one already: an event may have been named twice. */
static const char *key_of(struct printer *printer, const struct row *row, struct point point)
{
	char *const labels = labels_of(row, point.family);
	const char *const base =
		arena_printf(&printer->arena, "%s%s", labels, point.label ? point.label : "");
	const char *key = base;
	const struct series *other;

	free(labels);
	for (size_t twin = 2; (other = pool_find(&printer->totals, key, strlen(key) + 1)); twin++) {
		if (point.family == FAMILY_CALLS ||
		    opev_event_same(other->event, row->result.event))
			return NULL;
		key = arena_printf(&printer->arena, "%s,twin=\"%zu\"", base, twin);
	}
	return key;
}

/* They cover the same intervals as the total, or go on without one. */
static void add_bounds(struct arena *arena, struct series *series, const struct series *earlier,
		       const struct opev_result *result)
{
	const bool is_counted = result->value.status != OPEV_NOT_COUNTED;
	const double value = is_counted ? result->value.real : NAN;

	series->has_bounds = !isnan(result->low);
	series->low = series->has_bounds ? result->low : value;
	series->high = series->has_bounds ? result->high : value;
	if (!earlier || isnan(earlier->low) || isnan(series->low) ||
	    (is_counted && earlier->value.status == OPEV_NOT_COUNTED))
		return;
	series->has_bounds |= earlier->has_bounds;
	series->low += earlier->low;
	series->high += earlier->high;
	if (!is_counted)
		doubts_add_kinds(arena, &series->doubts, earlier->doubts);
}

/* A total that has missed an interval would be too low for good, so it starts again. */
static void add(struct printer *printer, const struct pool *before, const struct row *row,
		struct point point)
{
	const char *const key = key_of(printer, row, point);

	if (!key)
		return;

	const struct series *const earlier =
		families[point.family].is_gauge ? NULL : pool_find(before, key, strlen(key) + 1);
	struct series *const series = pool_intern(&printer->totals, key, strlen(key) + 1);
	const bool goes_on = earlier && earlier->value.status != OPEV_NOT_COUNTED;

	series->family = point.family;
	series->event = row->result.event;
	series->value = point.value;
	series->thread_name = row->thread_name;
	/* A region whose call has not ended has missed nothing. */
	if (goes_on && row->region && row->region->calls == 0)
		series->value = earlier->value;
	else if (goes_on)
		series->value = opev_value_add(earlier->value, point.value);
	if (point.family == FAMILY_CALLS)
		return;
	if (point.family != FAMILY_EPISODES)
		add_bounds(&printer->totals.arena, series, earlier, &row->result);
	doubts_add_kinds(&printer->totals.arena, &series->doubts, goes_on ? earlier->doubts : NULL);
	doubts_add_kinds(&printer->totals.arena, &series->doubts, row->result.doubts);
}

/* A bucket's total goes on through intervals in which it is empty. */
static void add_buckets(struct printer *printer, const struct pool *before, const struct row *row)
{
	struct bucket bucket = { 0 };
	bool has_more = row_next_bucket(row, &bucket);

	for (unsigned i = 0; row->result.histogram && i < OPEV_BUCKETS; i++) {
		const bool is_filled = has_more && bucket.next == i + 1;
		const struct point point = { FAMILY_EPISODES,
					     is_filled ? bucket.count
						       : (struct opev_value){ .is_integer = true },
					     arena_printf(&printer->arena, ",from=\"%" PRIu64 "\"",
							  i ? UINT64_C(1) << i : 0) };
		const char *const key = key_of(printer, row, point);

		if (is_filled || (key && pool_find(before, key, strlen(key) + 1)))
			add(printer, before, row, point);
		if (is_filled)
			has_more = row_next_bucket(row, &bucket);
	}
}

static void add_row(struct printer *printer, const struct pool *before, const struct row *row)
{
	const struct opev_result *const result = &row->result;
	const enum family family =
		result->event && opev_event_adds_up(result->event) ? FAMILY_EVENTS : FAMILY_VALUE;

	if (result->event)
		add(printer, before, row, (struct point){ family, result->value, NULL });
	add_buckets(printer, before, row);
	if (row->region)
		add(printer, before, row,
		    (struct point){ FAMILY_CALLS,
				    { .is_integer = true,
				      .integer = row->region->calls,
				      .real = (double)row->region->calls },
				    NULL });
}

static void print_sample(struct printer *printer, const struct series *series, struct point point)
{
	FILE *const out = printer->out;

	fprintf(out, "%s{%s", families[point.family].name, series->labels + 1);
	put_label(out, "thread_name", series->thread_name);
	fputs(point.label, out);
	if (point.family != FAMILY_CALLS)
		put_label(out, "status",
			  status_name(doubted_status(point.value.status, series->doubts)));
	put_label(out, "doubts", doubts_kinds(&printer->arena, series->doubts));
	if (point.value.is_integer)
		fprintf(out, "} %" PRIu64 "\n", point.value.integer);
	else
		fprintf(out, "} %.15g\n", point.value.real);
}

static void print_family(struct printer *printer, enum family family)
{
	const char *const name = families[family].name;
	bool is_first = true;

	for (size_t i = 0; i < printer->totals.count; i++) {
		const struct series *const series = printer->totals.items[i];
		const struct opev_value low = { OPEV_ESTIMATED, .real = series->low };
		const struct opev_value high = { OPEV_ESTIMATED, .real = series->high };
		const bool gives_bounds = series->has_bounds && series->family + 1 == family;

		if (!gives_bounds &&
		    (series->family != family || series->value.status == OPEV_NOT_COUNTED))
			continue;
		if (is_first)
			fprintf(printer->out, "# HELP %s %s\n", name, families[family].help);
		if (is_first && families[family].is_gauge)
			fprintf(printer->out, "# TYPE %s gauge\n", name);
		is_first = false;
		if (gives_bounds) {
			print_sample(printer, series,
				     (struct point){ family, low, ",bound=\"low\"" });
			print_sample(printer, series,
				     (struct point){ family, high, ",bound=\"high\"" });
		} else {
			print_sample(printer, series, (struct point){ family, series->value, "" });
		}
	}
}

void print_count_openmetrics(struct printer *printer, const struct rows *rows)
{
	struct pool before = printer->totals;

	printer->totals = POOL_OF(struct series, labels);
	LIST_FOR_EACH(struct row, row, rows)
		add_row(printer, &before, row);
	pool_free(&before);
	for (enum family family = 0; family < FAMILY_COUNT; family++)
		print_family(printer, family);
	fputs("# EOF\n", printer->out);
}
