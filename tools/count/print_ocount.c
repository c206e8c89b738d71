/* SPDX-License-Identifier: MIT */
/* The report for people under the name ocount, in the columns that scripts cut it by. */
#include "support/program.h"
#include "tools/common/strings.h"
#include "tools/count/output.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LABEL_GAP = 8, ID_WIDTH = 10, COUNT_WIDTH = 25, SECONDS_PER_MINUTE = 60 };

static void print_time(FILE *out, double seconds)
{
	const uint64_t minutes = (uint64_t)seconds / SECONDS_PER_MINUTE;

	fputs("\nEvents were actively counted for ", out);
	if (minutes)
		fprintf(out, " %" PRIu64 " minute%s and %" PRIu64 " seconds.\n", minutes,
			minutes > 1 ? "s" : "", (uint64_t)seconds % SECONDS_PER_MINUTE);
	else if (seconds >= 1)
		fprintf(out, "%.1f seconds.\n", seconds);
	else
		fprintf(out, "%.0f nanoseconds.\n", seconds * 1e9);
}

static const char *describe_target(struct printer *printer)
{
	const struct target *const target = &printer->options->target;
	char path[PATH_MAX];

	if (target->kind == OPEV_TARGET_CHILD) {
		struct program_search search = program_search(*printer->options->command);

		return program_next(&search) && realpath(search.path, path)
			       ? arena_strdup(&printer->arena, path)
			       : search.name;
	}
	if (target->kind == OPEV_TARGET_CPUS)
		return target->ids.count ? "the specified CPU(s)" : "the whole system";
	return target->kind == OPEV_TARGET_THREADS ? "the specified thread(s)"
						   : "the specified process(es)";
}

static void put_cell(FILE *out, const char *text, size_t width)
{
	const size_t used = utf8_width(text);

	utf8_write_printable(out, text, "");
	fprintf(out, "%*s", used < width ? (int)(width - used) : 1, "");
}

/* What ocount's columns cannot say follows them, and a plain count never has it. */
static void put_row(struct printer *printer, const struct row *row, size_t label_width)
{
	const struct opev_result *const result = &row->result;
	const bool is_counted = result->value.status != OPEV_NOT_COUNTED;
	const int id = result->cpu >= 0 ? result->cpu : result->thread;
	struct arena *const arena = &printer->arena;
	const char *const tags = row_marks(row, arena).tags;
	FILE *const out = printer->out;

	fputc('\t', out);
	put_cell(out, ocount_label(result->name, arena), label_width);
	if (printer->options->separate)
		put_cell(out, id >= 0 ? arena_printf(arena, "%d", id) : "all", ID_WIDTH);
	put_cell(out, is_counted ? number_text(arena, &result->value, "") : "0", COUNT_WIDTH);
	if (!is_counted)
		cli_print(out, "Event not counted  (%s)", result->value.reason);
	else
		fprintf(out, "%.2f", row_percent(row));
	if (is_counted && *row_unit(row))
		cli_print(out, "  (%s)", row_unit(row));
	if (*tags)
		cli_print(out, "  (%s)", tags + 1);
	fputc('\n', out);
}

void print_count_ocount(struct printer *printer, const struct rows *rows)
{
	const struct count_options *const options = printer->options;
	FILE *const out = printer->out;
	size_t label_width = 0;
	bool is_scaled = false;

	LIST_FOR_EACH(struct row, row, rows) {
		const char *const label = ocount_label(row->result.name, &printer->arena);
		/* ocount leaves room for one colon, whether or not a mask follows. */
		const size_t width = utf8_width(label) + LABEL_GAP + !strchr(label, ':') -
				     (patterns_match("*:*:[01]:[01]", label) ? 1 : 0);

		label_width = width > label_width ? width : label_width;
		is_scaled |= row->result.value.running < 1;
	}
	if (options->interval_ns) {
		fputs("\nCurrent time (seconds since epoch): ", out);
		print_clock(out, options->interval_ns);
	} else {
		print_time(out, rows->elapsed);
	}
	fprintf(out, "Event counts (%s) for ", is_scaled ? "scaled" : "actual");
	utf8_write_printable(out, describe_target(printer), "");
	fputs(":\n\t", out);
	put_cell(out, "Event", label_width);
	if (options->separate)
		put_cell(out, target_is_on_cpus(&options->target) ? "CPU" : "Task ID", ID_WIDTH);
	put_cell(out, "Count", COUNT_WIDTH);
	fputs("% time counted\n", out);
	LIST_FOR_EACH(struct row, row, rows)
		put_row(printer, row, label_width);
}
