/* SPDX-License-Identifier: MIT */
#include "tools/report/report.h"

#include "tools/perfdata/printable.h"
#include "tools/report/chains.h"
#include "tools/report/formula_checks.h"
#include "tools/report/inputs.h"
#include "tools/report/print.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

struct view_of {
	void (*print)(FILE *out, const struct selection *selection);
	struct selection selection;
};

bool report_write(const char *path, report_print_fn *print, const void *subject)
{
	if (!path || strcmp(path, "-") == 0) {
		print(stdout, subject);
		return true;
	}
	if (inputs_is_profile(path)) {
		cli_error("%s is a profile, and is not overwritten", path);
		cli_hint("--input names the file to read");
		return false;
	}

	FILE *const out = fopen(path, "we");
	bool ok = out != NULL;

	if (out) {
		print(out, subject);
		ok = !ferror(out);
		ok &= fclose(out) == 0;
	}
	if (!ok)
		cli_error("cannot write %s: %s", path, strerror(errno));
	return ok;
}

static bool refuse_empty_selection(void)
{
	cli_error("none of the profile's samples is selected");
	return false;
}

bool report_select(struct selection *selection, const struct profile *profile,
		   const struct view_options *options, enum symbol_filter filter)
{
	*selection = selection_new(profile, options, filter);
	return selection->stack_count || refuse_empty_selection();
}

static void print_view(FILE *out, const void *subject)
{
	const struct view_of *const view = subject;

	view->print(out, &view->selection);
}

static bool write_view(const struct profile *profile, const struct view_options *options,
		       enum symbol_filter filter, struct view_of view, const char *path)
{
	const bool ok = report_select(&view.selection, profile, options, filter) &&
			report_write(path, print_view, &view);

	selection_free(&view.selection);
	return ok;
}

static bool has_samples(const struct profile *profile)
{
	for (size_t i = 0; i < profile->events.count; i++)
		if (((const struct event *)profile->events.items[i])->recorded.samples)
			return true;
	cli_error("the profile has no samples");
	if (!profile->is_partial)
		cli_hint("record for longer, or with a shorter period");
	return false;
}

/* The option for which a profile without call chains is of no use, or NULL. */
static const char *option_needing_chains(const struct view_options *options)
{
	if (!options_count_every_frame(options))
		return NULL;
	return options->view == VIEW_CALLS ? "--callgraph" : "--total";
}

bool report_check_graph_is_kept(const struct view_options *options)
{
	struct stat graph, output;

	if (!options->output || strcmp(options->output, "-") == 0 ||
	    strcmp(options->flame_graph, "-") == 0 || stat(options->flame_graph, &graph) < 0 ||
	    stat(options->output, &output) < 0 || !S_ISREG(graph.st_mode) ||
	    graph.st_dev != output.st_dev || graph.st_ino != output.st_ino)
		return true;
	cli_error("%s holds the flame graph, and is not overwritten", options->output);
	cli_hint("give --output-file another name, or leave it out");
	return false;
}

bool report_load(struct profile *profile, const struct view_options *options)
{
	if (!inputs_read(profile, options) || !has_samples(profile) ||
	    !selection_mark_events(profile, options) ||
	    (options->collect.wants_chains &&
	     !chains_check(profile, option_needing_chains(options))))
		return false;
	selection_check_images(profile, options);
	formulas_check(profile, options);
	if (options->view == VIEW_IMAGES && !options->flame_graph)
		return true;
	symbols_resolve(profile, &options->symbols);
	if (options->collect.wants_chains)
		chains_check_depth(profile);
	return selection_mark_functions(profile, options) || refuse_empty_selection();
}

static bool write_report(const struct profile *profile, const struct view_options *options)
{
	const struct view_of graph = { .print = print_flame_graph };
	const struct view_of rows = { .print = options->view == VIEW_FOLDED ? print_folded
					       : options->is_json	    ? print_json
									    : print_table };

	if (options->flame_graph &&
	    !(write_view(profile, options, FILTER_ANY_FRAME, graph, options->flame_graph) &&
	      report_check_graph_is_kept(options)))
		return false;
	return options->view == VIEW_NONE ||
	       write_view(profile, options, selection_filter_of(options), rows, options->output);
}

bool report_run(const struct view_options *options)
{
	struct profile profile = profile_new();
	const bool ok = report_load(&profile, options) && write_report(&profile, options);

	profile_free(&profile);
	return ok;
}
