/* SPDX-License-Identifier: MIT */
/* On a terminal, a line for each interval, whose time `opev report --time` takes. */
#include "tools/common/strings.h"
#include "tools/count/output.h"

#include <math.h>

enum { LEAST_WIDTH = 15, MOST_COLUMNS = 8, LINES_PER_HEADING = 24 };

bool rows_fit_one_line(const struct rows *rows)
{
	LIST_FOR_EACH(struct row, row, rows)
		if (row->result.cpu >= 0 || row->result.thread >= 0 || row->result.cgroup ||
		    row->region || row->result.parts || !isnan(row->result.low) ||
		    row_next_bucket(row, &(struct bucket){ 0 }))
			return false;
	return rows->count <= MOST_COLUMNS;
}

static void put_cell(FILE *out, const struct row *row, const char *text)
{
	const size_t name = utf8_width(row->result.name),
		     width = name > LEAST_WIDTH ? name : LEAST_WIDTH;

	fprintf(out, "  %*s", utf8_width(text) < width ? (int)(width - utf8_width(text)) : 0, "");
	utf8_write_printable(out, text, "");
}

void print_count_interval(struct printer *printer, const struct rows *rows)
{
	struct arena *const arena = &printer->arena;
	FILE *const out = printer->out;

	if (printer->reports % LINES_PER_HEADING == 0) {
		fprintf(out, "%9s", "second");
		LIST_FOR_EACH(struct row, row, rows)
			put_cell(out, row, row->result.name);
		fputc('\n', out);
	}
	fprintf(out, "%9.3f", rows->time);
	LIST_FOR_EACH(struct row, row, rows)
		put_cell(out, row,
			 row->result.value.status == OPEV_NOT_COUNTED
				 ? "-"
				 : number_text(arena, &row->result.value, row_unit(row)));
	LIST_FOR_EACH(struct row, row, rows) {
		const char *const marks = row_marks(row, arena).words;

		if (row->result.value.status == OPEV_NOT_COUNTED)
			cli_print(out, "  %s: %s", row->result.name, row->result.value.reason);
		else if (row_percent(row) < 100)
			cli_print(out, "  %s: counted for %.2f%%%s", row->result.name,
				  row_percent(row), marks);
		else if (*marks)
			cli_print(out, "  %s:%s", row->result.name, marks);
	}
	fputc('\n', out);
}
