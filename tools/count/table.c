/* SPDX-License-Identifier: MIT */
#include "tools/count/table.h"

#include "tools/common/cli.h"
#include "tools/common/signals.h"
#include "tools/common/utf8.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COUNT_WIDTH = 25, ID_WIDTH = 10, GAP = 4 };

struct columns {
	int event_width, count_width;
	int name_width; /* of cgroups or threads; 0 if there are none */
	bool has_ids, has_threads, has_passes;
};

double table_percent(const struct opev_value *value)
{
	static const double nearly_all = 99.99;
	const double percent = 100 * value->running;

	return value->running < 1 && percent > nearly_all ? nearly_all : percent;
}

void table_print_clock(FILE *out, uint64_t interval_ns)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);

	const intmax_t seconds = now.tv_sec;
	const uint64_t ms = (uint64_t)now.tv_nsec / NS_PER_MS;

	if (interval_ns % NS_PER_SECOND == 0)
		fprintf(out, "%jd\n", seconds);
	else if (interval_ns % (100 * NS_PER_MS) == 0)
		fprintf(out, "%jd.%" PRIu64 "\n", seconds, ms / 100);
	else
		fprintf(out, "%jd.%03" PRIu64 "\n", seconds, ms);
}

static char *digits_of(const struct opev_value *value)
{
	const double size = value->real < 0 ? -value->real : value->real;

	if (value->is_integer)
		return cli_format("%" PRIu64, value->integer);
	if (size != 0 && (size < 0.1 || size >= 1e20))
		return cli_format("%.3g", value->real);
	return cli_format("%.*f", size < 100 ? 3 : 2, value->real);
}

/* With commas between the thousands. The caller frees it. */
static char *format_number(const struct opev_value *value, const char *unit)
{
	char *const digits = digits_of(value);
	const size_t sign = *digits == '-', end = sign + strspn(digits + sign, "0123456789");
	char *const grouped = cli_must(calloc(2, strlen(digits) + 1));

	for (size_t from = 0, to = 0; digits[from]; from++) {
		if (from > sign && from < end && (end - from) % 3 == 0)
			grouped[to++] = ',';
		grouped[to++] = digits[from];
	}

	char *const text = cli_format("%s%s%s", grouped, *unit ? " " : "", unit);

	free(grouped);
	free(digits);
	return text;
}

static char *format_count(const struct row *row)
{
	return row->value.status == OPEV_NOT_COUNTED ? cli_format("not counted")
						     : format_number(&row->value, row->unit);
}

/* The caller frees it. */
static char *format_name(const struct row *row)
{
	char *text = NULL;
	size_t length;
	FILE *const out = cli_must(open_memstream(&text, &length));

	utf8_write_printable(out,
			     row->cgroup	? row->cgroup
			     : row->thread_name ? row->thread_name
						: "",
			     "");
	fclose(out);
	return cli_must(text);
}

static void widen(int *width, const char *text)
{
	const int needed = (int)utf8_width(text) + GAP;

	if (needed > *width)
		*width = needed;
}

static struct columns measure_columns(const struct rows *rows)
{
	struct columns columns = { .count_width = COUNT_WIDTH };

	widen(&columns.event_width, "Event");
	for (size_t i = 0; i < rows->count; i++) {
		const struct row *const row = &rows->items[i];
		char *const count = format_count(row);

		widen(&columns.event_width, row->event);
		widen(&columns.count_width, count);
		free(count);
		columns.has_passes |= row->request->pass > 0;
		if (row->cgroup || row->thread_name) {
			char *const name = format_name(row);

			widen(&columns.name_width, "Cgroup");
			widen(&columns.name_width, name);
			free(name);
		}
		columns.has_threads |= row->thread >= 0;
		columns.has_ids |= row->thread >= 0 || row->cpu >= 0;
	}
	return columns;
}

static void print_target(FILE *out, const struct options *options)
{
	static const char *const nouns[][2] = { [OPEV_TARGET_PROCESSES] = { "process",
									    "processes" },
						[OPEV_TARGET_THREADS] = { "thread", "threads" },
						[OPEV_TARGET_CPUS] = { "CPU", "CPUs" } };
	const struct target *const target = &options->target;
	struct arena arena = { 0 };

	if (target->kind == OPEV_TARGET_CHILD)
		utf8_write_printable(out, options->command[0], "");
	else if (target->cgroups)
		fputs("cgroups", out);
	else if (target->ids.count == 0)
		fputs("the whole system", out);
	else
		fprintf(out, "%s %s", nouns[target->kind][target->ids.count > 1],
			(char *)cli_must(ids_format(&arena, &target->ids)));
	if (target->cgroups && target->ids.count)
		fprintf(out, " on CPUs %s", (char *)cli_must(ids_format(&arena, &target->ids)));
	if (target->is_tree)
		fputs(", with descendants", out);
	arena_release(&arena);
}

static void print_heading(FILE *out, const struct options *options, const struct rows *rows)
{
	static const char *const words[] = {
		[OPEV_EXACT] = "actual", [OPEV_SCALED] = "scaled", [OPEV_ESTIMATED] = "estimated"
	};
	enum opev_status worst = OPEV_EXACT;

	for (size_t i = 0; i < rows->count; i++) {
		const enum opev_status status = rows->items[i].value.status;

		if (status > worst && status != OPEV_NOT_COUNTED)
			worst = status;
	}
	if (options->interval_ns) {
		fputs("\nCurrent time (seconds since epoch): ", out);
		table_print_clock(out, options->interval_ns);
	} else if (rows->runs > 1) {
		fprintf(out,
			"\nMeans of %" PRIu64 " runs, which were counted for %.6f seconds each.\n",
			rows->runs, rows->elapsed);
	} else {
		fprintf(out, "\nEvents were actively counted for %.6f seconds.\n", rows->elapsed);
	}
	fprintf(out, "Event counts (%s) for ", words[worst]);
	print_target(out, options);
	fputs(":\n", out);
}

static void print_parts(FILE *out, const struct row *row)
{
	char *const whole = format_number(&row->parts.whole, row->unit);
	const double to_percent = 100 / row->parts.whole.real;

	cli_print(out, "\t    of %s: user %.1f%%, kernel %.1f%%", whole,
		  row->parts.user.real * to_percent, row->parts.kernel.real * to_percent);
	if (row->parts.idle.real > 0)
		fprintf(out, ", idle %.1f%%", row->parts.idle.real * to_percent);
	fputc('\n', out);
	free(whole);
}

static void print_spread(FILE *out, const struct row *row, uint64_t all_runs)
{
	const struct spread *const spread = &row->spread;
	const double size = row->value.real < 0 ? -row->value.real : row->value.real;
	char *const min = format_number(&spread->min, ""), *const max =
								   format_number(&spread->max, "");

	if (spread->runs > 1 && size > 0)
		fprintf(out, "  (± %.2f%%, from %s to %s)", 100 * spread->stddev / size, min, max);
	else if (spread->stddev > 0)
		fprintf(out, "  (from %s to %s)", min, max);
	if (spread->runs < all_runs)
		fprintf(out, "  (in %" PRIu64 " of the runs)", spread->runs);
	free(min);
	free(max);
}

static void print_row(FILE *out, const struct columns *columns, const struct row *row,
		      uint64_t runs)
{
	char *const count = format_count(row);
	const int id = row->cpu >= 0 ? row->cpu : row->thread;

	cli_print(out, "\t%-*s", columns->event_width, row->event);
	if (row->cpu >= 0 && columns->has_threads)
		fprintf(out, "CPU %-*d", ID_WIDTH - (int)strlen("CPU "), id);
	else if (id >= 0)
		fprintf(out, "%-*d", ID_WIDTH, id);
	else if (columns->has_ids)
		fprintf(out, "%-*s", ID_WIDTH, "all");
	if (columns->name_width) {
		char *const name = format_name(row);

		fprintf(out, "%s%*s", name, columns->name_width - (int)utf8_width(name), "");
		free(name);
	}
	if (row->value.status == OPEV_NOT_COUNTED) {
		cli_print(out, "%s\n\t    %s\n", count, row->value.reason);
		free(count);
		return;
	}
	cli_print(out, "%-*s%.2f", columns->count_width, count, table_percent(&row->value));
	free(count);
	if (runs)
		print_spread(out, row, runs);
	if (columns->has_passes)
		fprintf(out, "  (run %zu)", row->request->pass + 1);
	if (row->value.status == OPEV_SCALED)
		fputs("  (scaled)", out);
	if (row->model)
		fprintf(out, "  (estimated by %s)", row->model);
	if (row->cgroup_is_removed)
		fputs("  (removed)", out);
	if (row->machine_wide)
		fputs("  (machine-wide)", out);
	if (row->only_cpus)
		fprintf(out, "  (on CPUs %s only)", row->only_cpus);
	fputc('\n', out);
	if (row->has_parts && row->parts.whole.real > 0)
		print_parts(out, row);
}

static void print_titles(FILE *out, const struct columns *columns)
{
	fprintf(out, "\t%-*s", columns->event_width, "Event");
	if (columns->has_ids)
		fprintf(out, "%-*s", ID_WIDTH, columns->has_threads ? "Task ID" : "CPU");
	if (columns->name_width)
		fprintf(out, "%-*s", columns->name_width, columns->has_threads ? "Name" : "Cgroup");
	fprintf(out, "%-*s%% time counted\n", columns->count_width, "Count");
}

static void print_region(FILE *out, const struct row *row)
{
	const uint64_t calls = row->region->calls;
	char *const number =
		format_number(&(struct opev_value){ .is_integer = true, .integer = calls },
			      calls == 1 ? "call" : "calls");

	fputs("\nRegion ", out);
	utf8_write_printable(out, row->region->name, "");
	fprintf(out, " (%s, %.6f seconds):\n", number, row->elapsed);
	free(number);
}

void table_print(FILE *out, const struct options *options, const struct rows *rows)
{
	const struct columns columns = measure_columns(rows);

	print_heading(out, options, rows);
	for (size_t i = 0; i < rows->count; i++) {
		const struct row *const row = &rows->items[i];
		const bool starts_part = i == 0 || row->region != row[-1].region;

		if (starts_part && row->region)
			print_region(out, row);
		if (starts_part)
			print_titles(out, &columns);
		print_row(out, &columns, row, rows->runs);
	}
}
