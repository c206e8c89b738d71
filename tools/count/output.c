/* SPDX-License-Identifier: MIT */
#include "tools/count/output.h"

#include "tools/common/cli.h"
#include "tools/common/json.h"
#include "tools/common/signals.h"
#include "tools/common/status.h"
#include "tools/count/table.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void put_json_value(struct json *json, const char *key, const struct opev_value *value)
{
	if (value->status == OPEV_NOT_COUNTED)
		json_put_string(json, key, NULL);
	else if (value->is_integer)
		json_put_integer(json, key, value->integer);
	else
		json_put_real(json, key, value->real);
}

static void put_json_region(struct json *json, const struct opev_region *region)
{
	json_put_string(json, "region", region->name);
	json_put_integer(json, "calls", region->calls);
	if (region->open)
		json_put_integer(json, "open", region->open);
	if (region->unmatched_ends)
		json_put_integer(json, "unmatched_ends", region->unmatched_ends);
}

static void put_json_spread(struct json *json, const struct spread *spread)
{
	json_put_integer(json, "runs", spread->runs);
	json_put_real(json, "stddev", spread->stddev);
	put_json_value(json, "min", &spread->min);
	put_json_value(json, "max", &spread->max);
}

static void print_json(const struct output *output, const struct rows *rows, const struct row *row)
{
	struct json json = { .out = output->file };

	json_open_object(&json, NULL);
	json_put_string(&json, "event", row->event);
	put_json_value(&json, "value", &row->value);
	json_put_string(&json, "unit", row->unit);
	json_put_string(&json, "status", status_name(row->value.status));
	json_put_real(&json, "running", row->value.running);
	if (row->value.status == OPEV_NOT_COUNTED)
		json_put_string(&json, "reason", row->value.reason);
	if (row->model)
		json_put_string(&json, "model", row->model);
	if (row->value.status == OPEV_ESTIMATED && isfinite(row->error))
		json_put_real(&json, "error", row->error);
	if (row->has_parts) {
		put_json_value(&json, "whole", &row->parts.whole);
		put_json_value(&json, "user", &row->parts.user);
		put_json_value(&json, "kernel", &row->parts.kernel);
		put_json_value(&json, "idle", &row->parts.idle);
	}
	if (row->machine_wide)
		json_put_string(&json, "scope", "machine-wide");
	if (row->only_cpus)
		json_put_string(&json, "only_cpus", row->only_cpus);
	if (row->cpu >= 0)
		json_put_integer(&json, "cpu", (uint64_t)row->cpu);
	if (row->thread >= 0)
		json_put_integer(&json, "thread", (uint64_t)row->thread);
	if (row->thread_name)
		json_put_string(&json, "thread_name", row->thread_name);
	if (row->cgroup)
		json_put_string(&json, "cgroup", row->cgroup);
	if (row->cgroup_is_removed)
		json_put_bool(&json, "removed", true);
	if (output->options->interval_ns)
		json_put_real(&json, "time", rows->time);
	json_put_real(&json, "elapsed", row->elapsed);
	if (row->region)
		put_json_region(&json, row->region);
	if (output->options->no_multiplex)
		json_put_integer(&json, "run", row->request->pass + 1);
	if (row->spread.runs)
		put_json_spread(&json, &row->spread);
	if (output->exit_status)
		json_put_integer(&json, "exit_status", (uint64_t)output->exit_status);
	json_close_object(&json);
}

/* Each of these ends its field with `end`; a text, only if that is not NUL. */
static void put_text(FILE *out, const char *text, char end)
{
	const bool quoted = text && strpbrk(text, ",\"\r\n");

	if (quoted)
		fputc('"', out);
	/* A spreadsheet would run it as a formula. */
	if (text && *text && strchr("=+-@\t\r", *text))
		fputc('\'', out);
	for (; text && *text; text++) {
		if (*text == '"')
			fputc('"', out);
		fputc(*text, out);
	}
	if (quoted)
		fputc('"', out);
	if (end)
		fputc(end, out);
}

static void put_value(FILE *out, const struct opev_value *value, char end)
{
	if (!value || value->status == OPEV_NOT_COUNTED)
		fputc(end, out);
	else if (value->is_integer)
		fprintf(out, "%" PRIu64 "%c", value->integer, end);
	else
		fprintf(out, "%.15g%c", value->real, end);
}

static void put_id(FILE *out, int id, char end)
{
	if (id >= 0)
		fprintf(out, "%d", id);
	fputc(end, out);
}

static bool has_threads(const struct options *options)
{
	return options->separate && !target_is_on_cpus(&options->target);
}

/* Each option's own columns follow those that every count has. */
static void print_csv_header(const struct output *output)
{
	fputs("event,value,unit,status,running,reason,model,whole,user,kernel,idle,scope,only_cpus,"
	      "cpu,thread,time,elapsed",
	      output->file);
	if (has_threads(output->options))
		fputs(",thread_name", output->file);
	if (output->options->target.cgroups)
		fputs(",cgroup,removed", output->file);
	if (output->options->regions)
		fputs(",region,calls,open,unmatched_ends", output->file);
	if (output->options->no_multiplex)
		fputs(",run", output->file);
	if (output->options->repeat)
		fputs(",runs,stddev,min,max", output->file);
	fputc('\n', output->file);
}

/* It ends the line. */
static void put_csv_spread(FILE *out, const struct spread *spread)
{
	fprintf(out, ",%" PRIu64 ",", spread->runs);
	put_value(out,
		  isnan(spread->stddev) ? NULL : &(struct opev_value){ .real = spread->stddev },
		  ',');
	put_value(out, &spread->min, ',');
	put_value(out, &spread->max, '\n');
}

static void print_csv(const struct output *output, const struct rows *rows, const struct row *row)
{
	const struct opev_value *const parts[] = { &row->parts.whole, &row->parts.user,
						   &row->parts.kernel, &row->parts.idle };
	FILE *const out = output->file;

	put_text(out, row->event, ',');
	put_value(out, &row->value, ',');
	put_text(out, row->unit, ',');
	fprintf(out, "%s,%.15g,", status_name(row->value.status), row->value.running);
	put_text(out, row->value.status == OPEV_NOT_COUNTED ? row->value.reason : NULL, ',');
	put_text(out, row->model, ',');
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++)
		put_value(out, row->has_parts ? parts[i] : NULL, ',');
	put_text(out, row->machine_wide ? "machine-wide" : NULL, ',');
	put_text(out, row->only_cpus, ',');
	put_id(out, row->cpu, ',');
	put_id(out, row->thread, ',');
	if (output->options->interval_ns)
		fprintf(out, "%.9f", rows->time);
	fprintf(out, ",%.9f", row->elapsed);
	if (has_threads(output->options)) {
		fputc(',', out);
		put_text(out, row->thread_name, '\0');
	}
	if (output->options->target.cgroups) {
		fputc(',', out);
		put_text(out, row->cgroup, ',');
		fputs(row->cgroup_is_removed ? "true" : "", out);
	}
	if (row->region) {
		fputc(',', out);
		put_text(out, row->region->name, ',');
		fprintf(out, "%" PRIu64 ",%" PRIu64 ",%" PRIu64, row->region->calls,
			row->region->open, row->region->unmatched_ends);
	}
	if (output->options->no_multiplex)
		fprintf(out, ",%zu", row->request->pass + 1);
	if (row->spread.runs)
		put_csv_spread(out, &row->spread);
	else
		fputc('\n', out);
}

/* ocount writes NAME:MASK:KERNEL:USER with a numeric mask in hex, and both modes or neither. */
static char *ocount_label(const char *spec)
{
	const char *const mask = strchr(spec, ':');
	const char *const modes = mask ? strchrnul(mask + 1, ':') : "";
	const size_t length = strlen(modes);
	const bool has_modes = (length == 2 || length == 4) && strspn(modes, ":01") == length;
	const char *const user = has_modes && length == 2 ? ":1" : "";
	char *end = NULL;
	const uintmax_t number =
		mask && isdigit((unsigned char)mask[1]) ? strtoumax(mask + 1, &end, 0) : 0;

	if (end == modes && (has_modes || length == 0))
		return cli_format("%.*s:0x%jx%s%s", (int)(mask - spec), spec, number, modes, user);
	return cli_format("%s%s", spec, user);
}

/* What ocount's columns cannot say goes in a fourth, which a plain count never has. */
static void print_brief(const struct output *output, const struct row *row)
{
	FILE *const out = output->file;
	char *const label = ocount_label(row->event);
	const char *before = ",";

	if (row->region)
		put_text(out, row->region->name, ',');
	if (output->options->target.cgroups && row->cpu < 0)
		put_text(out, row->cgroup, ',');
	if (output->options->separate || row->cpu >= 0 || row->thread >= 0)
		put_id(out, row->cpu >= 0 ? row->cpu : row->thread, ',');
	put_text(out, label, ',');
	free(label);
	put_value(out, &row->value, ',');
	if (row->value.status == OPEV_NOT_COUNTED) {
		fputs("0,", out);
		put_text(out, row->value.reason, '\n');
		return;
	}
	fprintf(out, "%.2f", table_percent(&row->value));
	if (row->region) {
		fprintf(out, ",calls:%" PRIu64, row->region->calls);
		before = " ";
	}
	if (row->spread.runs > 1) {
		fprintf(out, "%sruns:%" PRIu64 " stddev:%.6g", before, row->spread.runs,
			row->spread.stddev);
		before = " ";
	}
	if (row->model) {
		fprintf(out, "%sestimated:%s", before, row->model);
		before = " ";
	}
	if (row->cgroup_is_removed) {
		fprintf(out, "%sremoved", before);
		before = " ";
	}
	if (row->machine_wide) {
		fprintf(out, "%smachine-wide", before);
		before = " ";
	}
	if (row->only_cpus)
		fprintf(out, "%ssome-cpus", before);
	fputc('\n', out);
}

static void print_brief_heading(const struct output *output)
{
	const struct options *const options = output->options;

	fputc('\n', output->file);
	if (options->interval_ns) {
		fputs(options->command ? "timestamp," : "t:", output->file);
		table_print_clock(output->file, options->interval_ns);
	}
}

bool output_open(struct output *output, const struct options *options)
{
	*output = (struct output){ .options = options };
	if (!results_file_open(&output->results, options->output_file))
		return false;
	if (options->format == FORMAT_OPENMETRICS && output->results.is_own &&
	    !results_file_prepare_to_replace(&output->results)) {
		results_file_close(&output->results);
		return false;
	}
	output->outlet =
		(struct outlet){ .fd = output->results.fd, .must_stop = signals_must_stop };
	output->file = outlet_open(&output->outlet);
	return true;
}

void output_start(struct output *output)
{
	if (!output->results.path)
		output->error = results_file_empty(&output->results);
}

static void replace_metrics(struct output *output, const struct rows *rows)
{
	char *text = NULL;
	size_t length;
	FILE *const out = cli_must(open_memstream(&text, &length));

	openmetrics_print(out, &output->metrics, rows);
	output->error =
		fclose(out) == 0 ? results_file_replace(&output->results, text, length) : ENOMEM;
	free(text);
}

bool output_report(struct output *output, const struct rows *rows)
{
	const enum format format = output->options->format;

	if (output->results.path)
		replace_metrics(output, rows);
	else if (format == FORMAT_OPENMETRICS)
		openmetrics_print(output->file, &output->metrics, rows);
	else if (format == FORMAT_TABLE)
		table_print(output->file, output->options, rows);
	else if (format == FORMAT_BRIEF)
		print_brief_heading(output);
	else if (format == FORMAT_CSV && output->reports == 0)
		print_csv_header(output);
	for (size_t i = 0; i < rows->count; i++) {
		if (format == FORMAT_BRIEF)
			print_brief(output, &rows->items[i]);
		else if (format == FORMAT_CSV)
			print_csv(output, rows, &rows->items[i]);
		else if (format == FORMAT_JSON)
			print_json(output, rows, &rows->items[i]);
	}
	output->reports++;
	if (fflush(output->file) != 0 || ferror(output->file))
		output->error = errno;
	return !output->error;
}

bool output_close(struct output *output)
{
	const char *const name = output->options->output_file;

	fclose(output->file);
	openmetrics_free(&output->metrics);

	const int late_error = results_file_close(&output->results);
	const int error = output->error ? output->error : late_error;

	/* A reader that has had enough, such as head, is no news. */
	if (output->outlet.gave_up || (error && error != EPIPE))
		cli_error("cannot write to %s: %s", name ? name : "standard output",
			  error ? strerror(error) : "its reader has stalled");
	return !error && !output->outlet.gave_up;
}
