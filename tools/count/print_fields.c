/* SPDX-License-Identifier: MIT */
/* The formats for programs: JSON and CSV, which have the same fields, and ocount's brief one. */
#include "tools/common/json.h"
#include "tools/common/status.h"
#include "tools/count/output.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum field_kind {
	FIELD_TEXT,
	FIELD_NUMBER,
	FIELD_SECONDS, /* CSV has it to the nanosecond */
	FIELD_TALLY,   /* JSON leaves a 0 out */
	FIELD_FLAG,
	FIELD_CSV_TEXT, /* JSON has it in another form */
};

struct field {
	const char *name;
	bool is_given;
	enum field_kind kind;
	const char *text;
	struct opev_value number;
};

#define TEXT(value) (value) != NULL, FIELD_TEXT, .text = (value)
#define NUMBER(value) FIELD_NUMBER, .number = (value)
#define REAL(kind, value) (kind), .number.real = (value)
#define INTEGER(kind, value) (kind), .number.is_integer = true, .number.integer = (uint64_t)(value)

typedef void fields_fn(const struct printer *printer, const struct row *row,
		       const struct field *fields);

static const char *texts_of(struct arena *arena, const struct opev_doubt *doubts)
{
	const char *texts = "";

	FOR_EACH_DOUBT(doubt, doubts)
		texts = arena_printf(arena, "%s%s%s", texts, *texts ? " | " : "", doubt->text);
	return texts;
}

/* Each as FROM:COUNT, after a blank and the prefix. */
static const char *buckets_of(struct arena *arena, const struct row *row, const char *prefix)
{
	const char *text = "";

	for (struct bucket bucket = { 0 }; row_next_bucket(row, &bucket);)
		text = arena_printf(arena, "%s %s%" PRIu64 ":%.15g", text, prefix, bucket.from,
				    bucket.count.real);
	return text;
}

static void json_put_buckets(struct json *json, const struct row *row)
{
	json_open_array(json, "buckets");
	for (struct bucket bucket = { 0 }; row_next_bucket(row, &bucket);) {
		json_open_object(json, NULL);
		json_put_integer(json, "from", bucket.from);
		if (bucket.count.is_integer)
			json_put_integer(json, "count", bucket.count.integer);
		else
			json_put_real(json, "count", bucket.count.real);
		json_close_object(json);
	}
	json_close_array(json);
}

/* All that is known of each row, in JSON's order. The list ends with no name. */
static void put_rows(struct printer *printer, const struct rows *rows, fields_fn *put)
{
	static const struct opev_parts no_parts;
	static const struct opev_region no_region;

	LIST_FOR_EACH(struct row, row, rows) {
		const struct opev_result *const result = &row->result;
		const struct opev_parts *const parts = result->parts ? result->parts : &no_parts;
		const struct opev_region *const region = row->region ? row->region : &no_region;
		const struct spread *const spread = &row->spread;
		const enum opev_status status = result->value.status;
		const char *const buckets = buckets_of(&printer->arena, row, "");
		const bool has_ended = rows->max_rss > 0;
		const bool should_rise = result->event && opev_event_should_rise(result->event);
		const struct field fields[] = {
			{ "event", TEXT(result->name) },
			{ "value", true, NUMBER(result->value) },
			{ "unit", TEXT(row_unit(row)) },
			{ "status", TEXT(status_name(status)) },
			{ "running", true, REAL(FIELD_NUMBER, result->value.running) },
			{ "reason",
			  TEXT(status == OPEV_NOT_COUNTED ? result->value.reason : NULL) },
			{ "model", TEXT(result->model) },
			{ "error", result->model && isfinite(result->error),
			  REAL(FIELD_NUMBER, result->error) },
			{ "whole", result->parts, NUMBER(parts->whole) },
			{ "user", result->parts, NUMBER(parts->user) },
			{ "kernel", result->parts, NUMBER(parts->kernel) },
			{ "idle", result->parts, NUMBER(parts->idle) },
			{ "scope", TEXT(result->machine_wide ? "machine-wide" : NULL) },
			{ "only_cpus", TEXT(result->only_cpus) },
			{ "cpu", result->cpu >= 0, INTEGER(FIELD_NUMBER, result->cpu) },
			{ "thread", result->thread >= 0, INTEGER(FIELD_NUMBER, result->thread) },
			{ "thread_name", TEXT(row->thread_name) },
			{ "cgroup", TEXT(row_cgroup(row)) },
			{ "removed", doubts_find(result->doubts, "removed"), FIELD_FLAG,
			  .text = "true" },
			{ "time", printer->options->interval_ns, REAL(FIELD_SECONDS, rows->time) },
			{ "elapsed", true, REAL(FIELD_SECONDS, result->elapsed) },
			{ "region", TEXT(region->name) },
			{ "calls", row->region, INTEGER(FIELD_NUMBER, region->calls) },
			{ "open", row->region, INTEGER(FIELD_TALLY, region->open) },
			{ "unmatched_ends", row->region,
			  INTEGER(FIELD_TALLY, region->unmatched_ends) },
			{ "threads", row->region, INTEGER(FIELD_NUMBER, row->balance.threads) },
			{ "thread_seconds", row->region,
			  REAL(FIELD_SECONDS, row->balance.seconds) },
			{ "thread_min", row->balance.has_extremes, NUMBER(row->balance.least) },
			{ "thread_max", row->balance.has_extremes, NUMBER(row->balance.greatest) },
			{ "run", printer->options->no_multiplex,
			  INTEGER(FIELD_NUMBER, row->pass + 1) },
			{ "runs", spread->repeats, INTEGER(FIELD_NUMBER, spread->repeats) },
			{ "stddev", spread->repeats, REAL(FIELD_NUMBER, spread->stddev) },
			{ "min", spread->repeats, NUMBER(spread->min) },
			{ "max", spread->repeats, NUMBER(spread->max) },
			{ "elapsed_stddev", spread->repeats,
			  REAL(FIELD_NUMBER, spread->elapsed_stddev) },
			{ "max_rss", has_ended, REAL(FIELD_NUMBER, rows->max_rss) },
			{ "max_rss_stddev", has_ended && spread->repeats,
			  REAL(FIELD_NUMBER, rows->max_rss_stddev) },
			{ "default_events", has_ended && !printer->options->event_lists, FIELD_FLAG,
			  .text = "true" },
			{ "better", TEXT(should_rise ? "higher" : NULL) },
			{ "exit_status", true, INTEGER(FIELD_TALLY, rows->exit_status) },
			{ "low", !isnan(result->low), REAL(FIELD_NUMBER, result->low) },
			{ "high", !isnan(result->high), REAL(FIELD_NUMBER, result->high) },
			{ "doubts", true, FIELD_CSV_TEXT,
			  .text = doubts_kinds(&printer->arena, result->doubts) },
			{ "doubt_texts", true, FIELD_CSV_TEXT,
			  .text = texts_of(&printer->arena, result->doubts) },
			{ "buckets", *buckets, FIELD_CSV_TEXT, .text = buckets + 1 },
			{ 0 },
		};

		put(printer, row, fields);
	}
}

static void put_json(const struct printer *printer, const struct row *row,
		     const struct field *field)
{
	struct json json = { .out = printer->out };

	json_open_object(&json, NULL);
	for (; field->name; field++) {
		if (!field->is_given || field->kind == FIELD_CSV_TEXT ||
		    (field->kind == FIELD_TALLY && field->number.integer == 0))
			continue;
		if (field->kind == FIELD_FLAG)
			json_put_bool(&json, field->name, true);
		else if (field->text || field->number.status == OPEV_NOT_COUNTED)
			json_put_string(&json, field->name, field->text);
		else if (field->number.is_integer)
			json_put_integer(&json, field->name, field->number.integer);
		else
			json_put_real(&json, field->name, field->number.real);
	}
	if (row->result.histogram)
		json_put_buckets(&json, row);
	json_put_doubts(&json, row->result.doubts);
	json_close_object(&json);
}

void print_count_json(struct printer *printer, const struct rows *rows)
{
	put_rows(printer, rows, put_json);
}

static void put_text(FILE *out, const char *text, const char *end)
{
	const char *const quote = text && strpbrk(text, ",\"\r\n") ? "\"" : "";

	fputs(quote, out);
	/* A spreadsheet would run it as a formula. */
	if (text && *text && strchr("=+-@\t\r", *text))
		fputc('\'', out);
	for (; text && *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	fprintf(out, "%s%s", quote, end);
}

static void put_number(FILE *out, const struct opev_value *value)
{
	if (value->status != OPEV_NOT_COUNTED && value->is_integer)
		fprintf(out, "%" PRIu64, value->integer);
	else if (value->status != OPEV_NOT_COUNTED && !isnan(value->real))
		fprintf(out, "%.15g", value->real);
}

/* A column keeps its place in later releases, so new ones follow those of the options. */
static const char *csv_header(const struct count_options *options, struct arena *arena)
{
	return arena_printf(
		arena,
		"event,value,unit,status,running,reason,model,whole,user,kernel,idle,"
		"scope,only_cpus,cpu,thread,time,elapsed%s%s%s%s%s,low,high,doubts,doubt_texts%s%s",
		options->separate && !target_is_on_cpus(&options->target) ? ",thread_name" : "",
		options->target.cgroups ? ",cgroup,removed" : "",
		options->regions ? ",region,calls,open,unmatched_ends" : "",
		options->no_multiplex ? ",run" : "", options->repeats ? ",runs,stddev,min,max" : "",
		options->histogram ? ",buckets" : "",
		options->regions ? ",threads,thread_seconds,thread_min,thread_max" : "");
}

static void put_csv(const struct printer *printer, const struct row *row,
		    const struct field *fields)
{
	struct span columns = span_of(printer->csv_header), name;

	(void)row;
	while (span_next(&columns, ',', &name)) {
		const struct field *field = fields;

		while (!span_equals(name, field->name))
			field++;
		if (name.start != printer->csv_header)
			fputc(',', printer->out);
		if (field->is_given && field->text)
			put_text(printer->out, field->text, "");
		else if (field->is_given && field->kind == FIELD_SECONDS)
			fprintf(printer->out, "%.9f", field->number.real);
		else if (field->is_given)
			put_number(printer->out, &field->number);
	}
	fputc('\n', printer->out);
}

void print_count_csv(struct printer *printer, const struct rows *rows)
{
	printer->csv_header = csv_header(printer->options, &printer->arena);
	if (printer->reports == 0)
		fprintf(printer->out, "%s\n", printer->csv_header);
	put_rows(printer, rows, put_csv);
}

/* ocount writes NAME:MASK:KERNEL:USER with a numeric mask in hex, and both modes or neither. */
const char *ocount_label(const char *spec, struct arena *arena)
{
	const char *const mask = strchr(spec, ':');
	const char *const modes = mask ? strchrnul(mask + 1, ':') : "";
	const size_t length = strlen(modes);
	const bool has_modes = (length == 2 || length == 4) && strspn(modes, ":01") == length;
	const char *const user = has_modes && length == 2 ? ":1" : "";
	uint64_t number;

	if (mask && (has_modes || length == 0) &&
	    parse_number((struct span){ mask + 1, (size_t)(modes - mask - 1) }, 0, &number))
		return arena_printf(arena, "%.*s:0x%" PRIx64 "%s%s", (int)(mask - spec), spec,
				    number, modes, user);
	return arena_printf(arena, "%s%s", spec, user);
}

/* What ocount's columns cannot say goes in a fourth, which a plain count never has. */
static void put_brief(struct printer *printer, const struct row *row)
{
	const struct opev_result *const result = &row->result;
	const int id = result->cpu >= 0 ? result->cpu : result->thread;
	struct arena *const arena = &printer->arena;
	const char *tags = row_marks(row, arena).tags;
	FILE *const out = printer->out;

	if (row->region)
		put_text(out, row->region->name, ",");
	if (printer->options->target.cgroups && result->cpu < 0)
		put_text(out, row_cgroup(row), ",");
	if (id >= 0)
		fprintf(out, "%d,", id);
	else if (printer->options->separate)
		fputc(',', out);
	put_text(out, ocount_label(result->name, arena), ",");
	if (result->value.status == OPEV_NOT_COUNTED) {
		fputs(",0,", out);
		put_text(out, result->value.reason, "\n");
		return;
	}
	if (row->spread.repeats > 1)
		tags = arena_printf(arena, " runs:%" PRIu64 " stddev:%.6g%s", row->spread.repeats,
				    row->spread.stddev, tags);
	if (row->region)
		tags = arena_printf(arena, " calls:%" PRIu64 "%s", row->region->calls, tags);
	tags = arena_printf(arena, "%s%s", tags, buckets_of(arena, row, "bucket:"));
	put_number(out, &result->value);
	fprintf(out, ",%.2f%s%s\n", row_percent(row), *tags ? "," : "", *tags ? tags + 1 : "");
}

void print_count_brief(struct printer *printer, const struct rows *rows)
{
	fputc('\n', printer->out);
	if (printer->options->interval_ns) {
		fputs(printer->options->command ? "timestamp," : "t:", printer->out);
		print_clock(printer->out, printer->options->interval_ns);
	}
	LIST_FOR_EACH(struct row, row, rows)
		put_brief(printer, row);
}
