/* SPDX-License-Identifier: MIT */
/* A flame graph for each event. */
#include "tools/report/print.h"

#include "tools/report/describe.h"
#include "tools/report/flame.h"

static void add_event(struct flame_page *page, const struct selection *selection, size_t column)
{
	struct flame_graph graph = { .caption = describe_column(&selection->columns[column]),
				     .paths = paths_new(1),
				     .whole = selection->columns[column].whole.period };

	paths_add(&graph.paths, 0, selection, column);
	paths_sort(&graph.paths);
	CLI_APPEND(page, graph);
}

void print_flame_graph(FILE *out, const struct selection *selection)
{
	struct flame_page page = { .title = describe_files(selection->profile),
				   .gaps = describe_gaps(selection->profile),
				   .threshold = selection->options->threshold };

	for (size_t i = 0; i < selection->column_count; i++)
		if (selection->columns[i].stack_count)
			add_event(&page, selection, i);
	/* Empty graphs would push the others off the first screen. */
	for (size_t i = 0; i < selection->column_count; i++)
		if (!selection->columns[i].stack_count)
			add_event(&page, selection, i);
	flame_draw(out, &page);
	flame_page_free(&page);
}
