/* SPDX-License-Identifier: MIT */
/* The margin and the comments of a listing under the name opannotate. */
#include "tools/annotate/annotate.h"

#include <inttypes.h>

enum { SAMPLES_WIDTH = 6, CELL_WIDTH = 15 };

void opannotate_put_legend(FILE *out, const struct selection *selection)
{
	const void *const view =
		(const char *)selection - offsetof(struct oprofile_view, selection);

	fputs("/* \n * Command line: ", out);
	utf8_write_printable(out, oprofile_command_line, "");
	fputs("\n * \n", out);
	oprofile_put_heading(out, " * ", view);
	fputs(" */\n", out);
}

void opannotate_put_numbers(FILE *out, const struct selection *selection, const struct cells *cells,
			    const char *end)
{
	char text[PERCENT_TEXT_SIZE];

	for (size_t i = 0; i < selection->column_count; i++) {
		const struct tally tally = cells ? cells_at(cells, i).total : (struct tally){ 0 };

		if (cells)
			fprintf(out, "%*" PRIu64 " %s%s", SAMPLES_WIDTH, tally.samples,
				oprofile_percent(tally_percent(tally, selection->columns[i].whole),
						 text),
				i + 1 < selection->column_count ? " " : end);
		else
			fprintf(out, "%*s", CELL_WIDTH, "");
	}
}

void opannotate_put_file(FILE *out, const struct selection *selection, const char *name,
			 const struct cells *cells)
{
	fputs("/* \n * Total samples for file : \"", out);
	utf8_write_printable(out, name, "");
	fputs("\"\n * \n * ", out);
	opannotate_put_numbers(out, selection, cells, "\n */\n");
}
