/* SPDX-License-Identifier: MIT */
#include "tools/report/report.h"

#include "tools/perfdata/printable.h"
#include "tools/report/inputs.h"
#include "tools/report/print.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

typedef void print_fn(FILE *out, const struct selection *selection);

static void print_rows(FILE *out, const struct selection *selection)
{
	struct rows rows;

	rows_build(&rows, selection);
	if (selection->options->is_json)
		print_json(out, &rows);
	else
		print_table(out, &rows);
	rows_free(&rows);
}

static bool write_to(const char *path, print_fn *print, const struct selection *selection)
{
	if (!path || strcmp(path, "-") == 0) {
		print(stdout, selection);
		return true;
	}
	if (inputs_is_profile(path)) {
		text_error("%s is a profile, and is not overwritten", path);
		cli_hint("--input names the file to read");
		return false;
	}

	FILE *const out = fopen(path, "we");
	bool ok = out != NULL;

	if (out) {
		print(out, selection);
		ok = !ferror(out);
		ok &= fclose(out) == 0;
	}
	if (!ok)
		text_error("cannot write %s: %s", path, strerror(errno));
	return ok;
}

static bool refuse_empty_selection(void)
{
	cli_error("none of the profile's samples is selected");
	return false;
}

static bool write_view(const struct profile *profile, const struct options *options,
		       enum symbol_filter filter, print_fn *print, const char *path)
{
	struct selection selection = selection_new(profile, options, filter);
	const bool ok = selection.stack_count ? write_to(path, print, &selection)
					      : refuse_empty_selection();

	selection_free(&selection);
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

static bool check_chains(const struct profile *profile, const struct options *options)
{
	bool has_chains = false;

	for (size_t i = 0; i < profile->events.count; i++) {
		const struct event *const event = profile->events.items[i];

		if (!event->is_shown)
			continue;
		if (event->unread_chains) {
			text_error("%s has %s, which opev report cannot read", event->name,
				   event->unread_chains);
			cli_hint(
				"-l, -g and -d work; for callers, record with frame pointers (-g)");
			return false;
		}
		if (event->lacks_chains)
			text_warning("%s was recorded without call chains%s", event->name,
				     profile->file_count > 1 ? " in one or more files" : "");
		if (event->cut_chains) {
			text_warning("%" PRIu64 " call chains of %s reach the kernel's limit, so "
				     "their outer callers may be missing",
				     event->cut_chains, event->name);
			cli_hint("raise kernel.perf_event_max_stack before recording");
		}
		has_chains |= event->has_chains;
	}
	if (has_chains || options->view != VIEW_CALLS)
		return true;
	cli_error("--callgraph needs call chains");
	cli_hint("record with -g");
	return false;
}

/* The graph has been written, so that its file is known under any name. */
static bool check_graph_is_kept(const struct options *options)
{
	struct stat graph, output;

	if (!options->output || strcmp(options->output, "-") == 0 ||
	    strcmp(options->flame_graph, "-") == 0 || stat(options->flame_graph, &graph) < 0 ||
	    stat(options->output, &output) < 0 || !S_ISREG(graph.st_mode) ||
	    graph.st_dev != output.st_dev || graph.st_ino != output.st_ino)
		return true;
	text_error("%s holds the flame graph, and is not overwritten", options->output);
	cli_hint("give --output-file another name, or leave it out");
	return false;
}

static bool write_report(struct profile *profile, const struct options *options)
{
	if (!has_samples(profile) || !selection_mark_events(profile, options) ||
	    (options->collect.wants_chains && !check_chains(profile, options)))
		return false;
	selection_check_images(profile, options);
	if (options->view != VIEW_IMAGES || options->flame_graph) {
		symbols_resolve(profile, &options->symbols);
		if (!selection_mark_functions(profile, options))
			return refuse_empty_selection();
	}
	if (options->flame_graph && !write_view(profile, options, FILTER_ANY_FRAME,
						print_flame_graph, options->flame_graph))
		return false;
	if (options->flame_graph && !check_graph_is_kept(options))
		return false;
	if (options->view == VIEW_FOLDED)
		return write_view(profile, options, FILTER_ANY_FRAME, print_folded,
				  options->output);
	return options->view == VIEW_NONE ||
	       write_view(profile, options,
			  options->view == VIEW_CALLS ? FILTER_NO_FRAME : FILTER_OWN_FRAME,
			  print_rows, options->output);
}

bool report_run(const struct options *options)
{
	struct profile profile = profile_new();
	const bool ok = inputs_read(&profile, options) && write_report(&profile, options);

	profile_free(&profile);
	return ok;
}
