/* SPDX-License-Identifier: MIT */
/* "outer;inner COUNT", as flame graph tools read it. */
#include "tools/report/print.h"

#include "tools/perfdata/printable.h"
#include "tools/report/paths.h"

#include <inttypes.h>

/* The format has room for one event. */
static size_t choose_column(const struct selection *selection)
{
	size_t column = 0;

	while (column + 1 < selection->column_count && !selection->columns[column].selected.samples)
		column++;

	const struct event *const event = selection->columns[column].event;

	if (selection->column_count > 1) {
		cli_warning("these are the stacks of %s only", event->name);
		cli_hint("choose an event with event:NAME");
	}
	if (event->periods_vary)
		cli_warning("the period of %s varies, so the numbers are events, not samples",
			    event->name);
	return column;
}

static void put_path(FILE *out, const struct path *path)
{
	for (size_t i = 0; i < path->depth; i++) {
		if (i > 0)
			fputc(';', out);
		for (const char *name = path->labels[i]->name; *name; name++)
			fputc(*name == ';' ? ':' : *name, out);
		if (path->labels[i]->kind == LABEL_KERNEL)
			fputs("_[k]", out);
	}
}

void print_folded(FILE *out, const struct selection *selection)
{
	const size_t index = choose_column(selection);
	const struct column *const column = &selection->columns[index];
	struct paths paths = paths_new(1);

	paths_add(&paths, 0, selection, index);
	paths_sort(&paths);
	for (size_t i = 0; i < paths.count; i++) {
		const struct tally tally = paths.sorted[i]->tallies[0];

		if (tally_percent(tally, column->whole) < selection->options->threshold)
			continue;
		put_path(out, paths.sorted[i]);
		fprintf(out, " %" PRIu64 "\n",
			column->event->periods_vary ? tally.period : tally.samples);
	}
	paths_free(&paths);
}
