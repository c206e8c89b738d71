/* SPDX-License-Identifier: MIT */
/* OpenMetrics text that is also Prometheus's older format, which node_exporter reads. */
#include "tools/common/status.h"
#include "tools/common/strings.h"
#include "tools/count/output.h"

#include <inttypes.h>
#include <stdlib.h>

enum family { FAMILY_EVENTS, FAMILY_VALUE, FAMILY_CALLS, FAMILY_COUNT };

/* The two formats name a counter's family differently. A total with no type suits both. */
static const struct {
	const char *name, *help;
	bool is_gauge;
} families[FAMILY_COUNT] = {
	[FAMILY_EVENTS] = { "opev_events_total", "An event's count so far, in its unit.", false },
	[FAMILY_VALUE] = { "opev_value", "A formula or a level, in the last interval.", true },
	[FAMILY_CALLS] = { "opev_region_calls_total", "The calls of a region so far.", false },
};

struct series {
	enum family family;
	struct opev_value value;
	char labels[]; /* apart from the status */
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
		if (result->thread >= 0)
			fprintf(out, ",thread=\"%d\"", result->thread);
		put_label(out, "thread_name", row->thread_name);
		put_label(out, "scope", result->machine_wide ? "machine-wide" : NULL);
		put_label(out, "only_cpus", result->only_cpus);
	}
	put_label(out, "region", row->region ? row->region->name : NULL);
	fclose(out);
	return cli_must(labels);
}

/* Formulas and levels do not add up from one interval to the next. */
static enum family family_of(const struct opev_event *event)
{
	if (!event || opev_event_formula(event))
		return FAMILY_VALUE;

	const struct opev_term *const term = opev_event_term(event, 0);

	return term && (opev_term_flags(term) & OPEV_TERM_SNAPSHOT) ? FAMILY_VALUE : FAMILY_EVENTS;
}

/* A total that has missed an interval would be too low for good, so it starts again. */
static void add(struct printer *printer, const struct pool *before, const struct row *row,
		enum family family, struct opev_value value)
{
	char *const labels = labels_of(row, family);
	const size_t size = strlen(labels) + 1;
	const struct series *const earlier =
		families[family].is_gauge ? NULL : pool_find(before, labels, size);

	/* A region whose call has not ended has missed nothing. */
	if (earlier && row->region && row->region->calls == 0)
		value = earlier->value;
	else if (earlier && value.status != OPEV_NOT_COUNTED)
		value = opev_value_add(earlier->value, value);
	/* An event may have been named twice. */
	if (value.status != OPEV_NOT_COUNTED && !pool_find(&printer->totals, labels, size)) {
		struct series *const series = pool_intern(&printer->totals, labels, size);

		series->family = family;
		series->value = value;
	}
	free(labels);
}

static void print_family(FILE *out, const struct pool *totals, enum family family)
{
	const char *const name = families[family].name;
	bool is_first = true;

	for (size_t i = 0; i < totals->count; i++) {
		const struct series *const series = totals->items[i];

		if (series->family != family)
			continue;
		if (is_first)
			fprintf(out, "# HELP %s %s\n", name, families[family].help);
		if (is_first && families[family].is_gauge)
			fprintf(out, "# TYPE %s gauge\n", name);
		is_first = false;
		fprintf(out, "%s{%s", name, series->labels + 1);
		if (family != FAMILY_CALLS)
			put_label(out, "status", status_name(series->value.status));
		if (series->value.is_integer)
			fprintf(out, "} %" PRIu64 "\n", series->value.integer);
		else
			fprintf(out, "} %.15g\n", series->value.real);
	}
}

void print_count_openmetrics(struct printer *printer, const struct rows *rows)
{
	struct pool before = printer->totals;

	printer->totals = POOL_OF(struct series, labels);
	LIST_FOR_EACH(struct row, row, rows) {
		add(printer, &before, row, family_of(row->result.event), row->result.value);
		if (row->region)
			add(printer, &before, row, FAMILY_CALLS,
			    (struct opev_value){ .is_integer = true,
						 .integer = row->region->calls,
						 .real = (double)row->region->calls });
	}
	pool_free(&before);
	for (enum family family = 0; family < FAMILY_COUNT; family++)
		print_family(printer->out, &printer->totals, family);
	fputs("# EOF\n", printer->out);
}
