/* SPDX-License-Identifier: MIT */
/* The report for people, in the shape of ocount's. */
#include "support/clock.h"
#include "tools/common/columns.h"
#include "tools/common/strings.h"
#include "tools/count/output.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

enum { GAP = 4, LEAST_COUNT_WIDTH = 21, ID_WIDTH = 10 };

struct page {
	struct columns columns;
	struct arena *arena;
	const struct rows *rows;
	bool has_ids, has_threads, has_names, has_passes;
};

void print_clock(FILE *out, uint64_t interval_ns)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	fprintf(out, "%jd", (intmax_t)now.tv_sec);
	if (interval_ns % (100 * NS_PER_MS))
		fprintf(out, ".%03" PRIu64, (uint64_t)now.tv_nsec / NS_PER_MS);
	else if (interval_ns % NS_PER_SECOND)
		fprintf(out, ".%" PRIu64, (uint64_t)now.tv_nsec / (100 * NS_PER_MS));
	fputc('\n', out);
}

const char *number_text(struct arena *arena, const struct opev_value *value, const char *unit)
{
	const double size = fabs(value->real);
	char digits[32], grouped[2 * sizeof(digits)] = "";

	if (value->is_integer)
		snprintf(digits, sizeof(digits), "%" PRIu64, value->integer);
	else if (size != 0 && (size < 0.1 || size >= 1e20))
		snprintf(digits, sizeof(digits), "%.3g", value->real);
	else
		snprintf(digits, sizeof(digits), "%.*f", size < 100 ? 3 : 2, value->real);

	const size_t sign = *digits == '-', end = sign + strspn(digits + sign, DIGITS);

	for (size_t from = 0, to = 0; digits[from]; from++) {
		if (from > sign && from < end && (end - from) % 3 == 0)
			grouped[to++] = ',';
		grouped[to++] = digits[from];
	}
	return arena_printf(arena, "%s%s%s", grouped, *unit ? " " : "", unit);
}

static void print_target(struct printer *printer)
{
	static const char *const nouns[][2] = {
		[OPEV_TARGET_PROCESSES] = { "process", "processes" },
		[OPEV_TARGET_THREADS] = { "thread", "threads" },
		[OPEV_TARGET_CPUS] = { "CPU", "CPUs" },
		[OPEV_TARGET_CGROUPS] = { "cgroups on CPUs", "cgroups on CPUs" },
	};
	const struct target *const target = &printer->options->target;

	if (target->kind == OPEV_TARGET_CHILD)
		utf8_write_printable(printer->out, printer->options->command[0], "");
	else if (target->ids.count == 0)
		fputs(target->cgroups ? "cgroups" : "the whole system", printer->out);
	else
		fprintf(printer->out, "%s %s", nouns[target->kind][target->ids.count > 1],
			ids_format(&printer->arena, &target->ids));
	fputs(target->is_tree ? ", with descendants:\n" : ":\n", printer->out);
}

static void print_heading(struct printer *printer, const struct rows *rows, enum opev_status worst)
{
	static const char *const words[] = {
		[OPEV_EXACT] = "actual",
		[OPEV_SCALED] = "scaled",
		[OPEV_ESTIMATED] = "estimated",
		[OPEV_PARTIAL] = "partial",
	};
	FILE *const out = printer->out;

	if (printer->options->interval_ns) {
		fputs("\nCurrent time (seconds since epoch): ", out);
		print_clock(out, printer->options->interval_ns);
	} else if (rows->repeats > 1) {
		fprintf(out,
			"\nMeans of %" PRIu64 " runs, which were counted for %.6f seconds each.\n",
			rows->repeats, rows->elapsed);
	} else {
		fprintf(out, "\nEvents were actively counted for %.6f seconds.\n", rows->elapsed);
	}
	fprintf(out, "Event counts (%s) for ", words[worst]);
	print_target(printer);
}

static const char *calls_text(struct page *page, const struct row *row)
{
	const struct opev_value calls = { .is_integer = true, .integer = row->region->calls };

	return arena_printf(page->arena, " (%s, %.6f seconds)",
			    number_text(page->arena, &calls, calls.integer == 1 ? "call" : "calls"),
			    row->result.elapsed);
}

static void print_region(struct page *page, const struct row *row)
{
	fputs("\nRegion ", page->columns.out);
	utf8_write_printable(page->columns.out, row->region->name, "");
	fprintf(page->columns.out, "%s:\n", row->result.thread < 0 ? calls_text(page, row) : "");
}

static void put_cells(struct page *page, const char *event, const char *id, const char *name,
		      const char *count)
{
	columns_print(&page->columns, "\t");
	columns_put(&page->columns, event);
	if (page->has_ids)
		columns_print(&page->columns, "%-*s", ID_WIDTH, id);
	if (page->has_names)
		columns_put(&page->columns, name ? name : "");
	columns_put(&page->columns, count);
}

static void put_titles(struct page *page)
{
	put_cells(page, "Event", page->has_threads ? "Task ID" : "CPU",
		  page->has_threads ? "Name  " : "Cgroup",
		  arena_printf(page->arena, "%-*s", LEAST_COUNT_WIDTH, "Count"));
	columns_print(&page->columns, "%% time counted");
	columns_end_line(&page->columns);
}

static void print_spread(struct page *page, const struct row *row)
{
	const struct spread *const spread = &row->spread;
	const double size = fabs(row->result.value.real);
	const char *const min = number_text(page->arena, &spread->min, "");
	const char *const max = number_text(page->arena, &spread->max, "");
	FILE *const out = page->columns.out;

	if (spread->repeats > 1 && size > 0)
		fprintf(out, "  (± %.2f%%, from %s to %s)", 100 * spread->stddev / size, min, max);
	else if (spread->stddev > 0)
		fprintf(out, "  (from %s to %s)", min, max);
	if (spread->repeats < page->rows->repeats)
		fprintf(out, "  (in %" PRIu64 " of the runs)", spread->repeats);
}

static const char *bounds(struct page *page, const struct row *row)
{
	return arena_printf(
		page->arena, "%s to %s",
		number_text(page->arena, &(struct opev_value){ .real = row->result.low }, ""),
		number_text(page->arena, &(struct opev_value){ .real = row->result.high },
			    row_unit(row)));
}

static void print_buckets(struct page *page, const struct row *row)
{
	static const char bar[] = "########################################";
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double most = 0;

	for (struct bucket bucket = { 0 }; row_next_bucket(row, &bucket);)
		most = bucket.count.real > most ? bucket.count.real : most;
	for (struct bucket bucket = { 0 }; row_next_bucket(row, &bucket);) {
		double from = (double)bucket.from;
		size_t unit = 0;

		for (; from >= 1000 && unit < ARRAY_LENGTH(units) - 1; unit++)
			from /= 1000;
		fprintf(page->columns.out, "\n\t    from %4.*f %-2s %12s  %.*s",
			from < 100 && unit ? 1 : 0, from, units[unit],
			number_text(page->arena, &bucket.count, ""),
			1 + (int)(bucket.count.real / most * (sizeof(bar) - 2)), bar);
	}
}

/* All that follows a count. */
static void print_remarks(struct page *page, const struct row *row)
{
	const struct opev_parts *const parts = row->result.parts;
	FILE *const out = page->columns.out;

	if (row->result.value.status == OPEV_NOT_COUNTED)
		columns_print(&page->columns, "-");
	else
		columns_print(&page->columns, "%.2f", row_percent(row));
	if (page->rows->repeats)
		print_spread(page, row);
	if (row->region && row->result.thread >= 0)
		fprintf(out, " %s", calls_text(page, row));
	if (row->balance.has_extremes)
		fprintf(out, "  (%" PRIu64 " threads, from %s to %s)", row->balance.threads,
			number_text(page->arena, &row->balance.least, ""),
			number_text(page->arena, &row->balance.greatest, ""));
	if (page->has_passes)
		fprintf(out, "  (run %zu)", row->pass + 1);
	fputs(row_marks(row, page->arena).words, out);
	if (!isnan(row->result.low) && row->result.value.status != OPEV_NOT_COUNTED)
		cli_print(out, "  (%s)", bounds(page, row));
	print_buckets(page, row);
	if (parts && parts->whole.real > 0) {
		const double to_percent = 100 / parts->whole.real;

		cli_print(out, "\n\t    of %s: user %.1f%%, kernel %.1f%%",
			  number_text(page->arena, &parts->whole, row_unit(row)),
			  parts->user.real * to_percent, parts->kernel.real * to_percent);
		if (parts->idle.real > 0)
			fprintf(out, ", idle %.1f%%", parts->idle.real * to_percent);
	}
}

static void put_row(struct page *page, const struct row *row)
{
	const struct opev_result *const result = &row->result;
	const bool is_counted = result->value.status != OPEV_NOT_COUNTED;
	const bool has_bounds = !isnan(result->low);
	char id[32] = "all";

	if (result->cpu >= 0)
		snprintf(id, sizeof(id), "%s%d", page->has_threads ? "CPU " : "", result->cpu);
	else if (result->thread >= 0)
		snprintf(id, sizeof(id), "%d", result->thread);
	put_cells(page, result->name, id, result->cgroup ? result->cgroup->name : row->thread_name,
		  is_counted   ? number_text(page->arena, &result->value, row_unit(row))
		  : has_bounds ? bounds(page, row)
			       : "not counted");
	if ((is_counted || has_bounds) && page->columns.out)
		print_remarks(page, row);
	columns_end_line(&page->columns);
	if (!is_counted)
		columns_print(&page->columns, "\t    %s\n", result->value.reason);
}

static void put_rows(struct page *page)
{
	LIST_FOR_EACH(struct row, row, page->rows) {
		const bool starts_part =
			row == page->rows->items ||
			(row->region &&
			 (!row[-1].region || row->region->name != row[-1].region->name));

		if (starts_part && row->region && page->columns.out)
			print_region(page, row);
		if (starts_part)
			put_titles(page);
		put_row(page, row);
	}
}

/* Each once, however many rows have it. */
static void print_doubts(struct printer *printer, const struct rows *rows)
{
	struct pool printed = { 0 };

	LIST_FOR_EACH(struct row, row, rows)
		FOR_EACH_DOUBT(doubt, row->result.doubts) {
			const size_t known = printed.count;

			pool_string(&printed, doubt->text);
			if (printed.count == known)
				continue;
			fprintf(printer->out, "%s(%s) ", known ? "" : "\n", doubt->kind);
			utf8_write_printable(printer->out, doubt->text, "");
			fputc('\n', printer->out);
		}
	pool_free(&printed);
}

void print_count_table(struct printer *printer, const struct rows *rows)
{
	struct page page = { .columns.gap = GAP, .arena = &printer->arena, .rows = rows };
	enum opev_status worst = OPEV_EXACT;

	LIST_FOR_EACH(struct row, row, rows) {
		const struct opev_result *const result = &row->result;

		if (result->value.status > worst && result->value.status != OPEV_NOT_COUNTED)
			worst = result->value.status;
		if (!isnan(result->low) && worst < OPEV_ESTIMATED)
			worst = OPEV_ESTIMATED;
		page.has_ids |= result->thread >= 0 || result->cpu >= 0;
		page.has_threads |= result->thread >= 0;
		page.has_names |= result->cgroup || row->thread_name;
		page.has_passes |= row->pass > 0;
	}
	put_rows(&page);
	page.columns.out = printer->out;
	print_heading(printer, rows, worst);
	put_rows(&page);
	print_doubts(printer, rows);
	columns_free(&page.columns);
}
