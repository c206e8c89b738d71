/* SPDX-License-Identifier: MIT */
#include "tools/report/report.h"

static int write_view(const struct profile *profile, const struct view_options *options,
		      print_fn *print)
{
	const bool is_graph = print == print_flame_graph;
	struct selection selection;
	int result = selection_make(&selection, profile, options,
				    is_graph ? FILTER_ANY_FRAME : selection_filter_of(options));

	if (result == 0)
		result = is_graph ? output_write_graph(options, print, &selection)
				  : output_write(options->output, print, &selection);
	selection_free(&selection);
	return result;
}

int report_run(const struct view_options *options)
{
	print_fn *const print_rows = options->view == VIEW_TIMELINE ? print_timeline
				     : options->is_json		    ? print_json
								    : print_table;
	struct profile profile = profile_new();
	int result = view_load(&profile, options);

	if (result == 0 && options->flame_graph)
		result = write_view(&profile, options, print_flame_graph);
	if (result == 0 && options->view != VIEW_NONE)
		result = write_view(&profile, options,
				    options->view == VIEW_FOLDED ? print_folded : print_rows);
	profile_free(&profile);
	return result;
}
