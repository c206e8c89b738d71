/* SPDX-License-Identifier: MIT */
#include "tools/count/openmetrics.h"

#include "tools/common/cli.h"
#include "tools/common/status.h"
#include "tools/common/utf8.h"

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
	struct table_item item; /* its labels, apart from the status */
	enum family family;
	struct opev_value value;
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
	char *labels = NULL;
	size_t length;
	FILE *const out = cli_must(open_memstream(&labels, &length));

	if (family != FAMILY_CALLS) {
		put_label(out, "event", row->event);
		put_label(out, "unit", row->unit);
		put_label(out, "cgroup", row->cgroup);
		if (row->cpu >= 0)
			fprintf(out, ",cpu=\"%d\"", row->cpu);
		if (row->thread >= 0)
			fprintf(out, ",thread=\"%d\"", row->thread);
		put_label(out, "thread_name", row->thread_name);
		put_label(out, "scope", row->machine_wide ? "machine-wide" : NULL);
		put_label(out, "only_cpus", row->only_cpus);
	}
	put_label(out, "region", row->region ? row->region->name : NULL);
	fclose(out);
	return cli_must(labels);
}

static const struct series *find(const struct openmetrics *metrics, const char *labels)
{
	const struct table_item *item = table_find(&metrics->series, span_of(labels));

	while (item && strcmp(item->name, labels) != 0)
		item = item->next_alike;
	return (const struct series *)item;
}

/* A total that has missed an interval would be too low for good, so it starts again. */
static void add(struct openmetrics *now, const struct openmetrics *before, const struct row *row,
		enum family family, struct opev_value value)
{
	char *const labels = labels_of(row, family);
	const struct series *const earlier =
		families[family].is_gauge ? NULL : find(before, labels);

	/* A region whose call has not ended has missed nothing. */
	if (earlier && row->region && row->region->calls == 0)
		value = earlier->value;
	else if (earlier && value.status != OPEV_NOT_COUNTED)
		value = opev_value_add(earlier->value, value);
	/* An event may have been named twice. */
	if (value.status != OPEV_NOT_COUNTED && !find(now, labels)) {
		struct series *const series = arena_alloc(&now->arena, sizeof(*series));

		*series = (struct series){ .item.name = arena_strdup(&now->arena, labels),
					   .family = family,
					   .value = value };
		table_add(&now->series, &now->arena, &series->item);
	}
	free(labels);
}

static void print_family(FILE *out, const struct openmetrics *metrics, enum family family)
{
	const char *const name = families[family].name;
	bool is_first = true;

	TABLE_FOR_EACH(struct series, series, &metrics->series) {
		if (series->family != family)
			continue;
		if (is_first)
			fprintf(out, "# HELP %s %s\n", name, families[family].help);
		if (is_first && families[family].is_gauge)
			fprintf(out, "# TYPE %s gauge\n", name);
		is_first = false;
		fprintf(out, "%s{%s", name, series->item.name + 1);
		if (family != FAMILY_CALLS)
			put_label(out, "status", status_name(series->value.status));
		if (series->value.is_integer)
			fprintf(out, "} %" PRIu64 "\n", series->value.integer);
		else
			fprintf(out, "} %.15g\n", series->value.real);
	}
}

void openmetrics_print(FILE *out, struct openmetrics *metrics, const struct rows *rows)
{
	struct openmetrics now = { .arena.on_failure = cli_arena.on_failure };

	for (size_t i = 0; i < rows->count; i++) {
		const struct row *const row = &rows->items[i];

		add(&now, metrics, row, row->adds_up ? FAMILY_EVENTS : FAMILY_VALUE, row->value);
		if (row->region)
			add(&now, metrics, row, FAMILY_CALLS,
			    (struct opev_value){ .is_integer = true,
						 .integer = row->region->calls,
						 .real = (double)row->region->calls });
	}
	openmetrics_free(metrics);
	*metrics = now;
	for (enum family family = 0; family < FAMILY_COUNT; family++)
		print_family(out, metrics, family);
	fputs("# EOF\n", out);
}

void openmetrics_free(struct openmetrics *metrics)
{
	arena_release(&metrics->arena);
}
