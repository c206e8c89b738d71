/* SPDX-License-Identifier: MIT */
/* opev report: where the samples of perf.data files fell. */
#include "tools/oprofile/opreport.h"
#include "tools/report/report.h"

#include <stdlib.h>

/* The command line as popt leaves it. */
static struct {
	int symbols, details, callgraph, debug_info, show_address, accumulated;
	int reverse, long_names, no_header, json, folded, xml, inlined, timeline;
	char *output, *flame_graph;
	const char **sort, **separate;
} given;

static const struct poptOption table[] = {
	FLAG("symbols", 'l', symbols, "a row for each symbol"),
	FLAG("debug-info", 'g', debug_info,
	     "a row for each source line; with -l, -d or -c, a column"),
	FLAG("details", 'd', details, "the addresses within each symbol"),
	FLAG("callgraph", 'c', callgraph, "the callers and callees of each symbol"),
	TEXT("flamegraph", '\0', flame_graph, "FILE", "draw a flame graph in SVG"),
	FLAG("folded", '\0', folded, "a line for each stack"),
	FLAG("timeline", '\0', timeline,
	     "samples against time, with the top function of each step"),
	FLAG("inline", '\0', inlined, "show inlined functions as if they had been called"),
	FLAG("json", '\0', json, "a JSON object for each row and event"),
	FLAG("accumulated", 'a', accumulated, "add running totals"),
	FLAG("show-address", 'w', show_address, "add each symbol's address"),
	LIST("sort", 's', sort, "LIST",
	     "sort by sample, image, app-name, symbol, debug, vma or formula"),
	FLAG("reverse-sort", 'r', reverse, "reverse the order"),
	LIST("separate", '\0', separate, "LIST", "keep each host, cpu, tgid, tid or comm apart"),
	FLAG("long-filenames", 'f', long_names, "show whole paths"),
	FLAG("no-header", 'n', no_header, "print only the rows"),
	TEXT("output-file", 'o', output, "FILE", "write the report to FILE"),
	{ "xml", 'X', POPT_ARG_NONE | POPT_ARGFLAG_DOC_HIDDEN, &given.xml, 0, NULL, NULL },
	INCLUDE(options_for_input, "Input:"),
	INCLUDE(options_for_selecting, "Selecting:"),
	INCLUDE(options_for_symbols, "Symbols:"),
	CLI_COMMON_OPTIONS
};

static bool take_sort_key(struct view_options *options, const char *word)
{
	static const char *const names[] = {
		[SORT_SAMPLE] = "sample",   [SORT_IMAGE] = "image", [SORT_APPLICATION] = "app-name",
		[SORT_SYMBOL] = "symbol",   [SORT_LINE] = "debug",  [SORT_ADDRESS] = "vma",
		[SORT_FORMULA] = "formula",
	};

	for (size_t key = 0; key < ARRAY_LENGTH(names); key++) {
		if (strcmp(word, names[key]) == 0) {
			LIST_ADD(&options->arena, &options->sort_keys, (enum sort_key)key);
			return true;
		}
	}
	return false;
}

/* What opreport does not have is printed as opev report prints it. */
static bool has_oprofiles_layout(void)
{
	return oprofile && !given.json && !given.folded && !given.flame_graph && !given.timeline;
}

static int choose_view(struct view_options *options)
{
	const bool has_table = given.symbols || given.details || given.callgraph ||
			       given.debug_info || options->counts_callees;

	if (given.xml && !has_oprofiles_layout())
		return cli_usage_error("only opreport's tables can be XML; use --json");
	if (given.details && given.callgraph)
		return cli_usage_error("--details and --callgraph cannot be combined");
	if (given.details && options->counts_callees)
		return cli_usage_error("--details and --total cannot be combined");
	if (given.folded && (has_table || given.json || given.accumulated || given.show_address))
		return cli_usage_error("--folded is a view of its own; drop -l, -g, -d, -c, -a, "
				       "-w, --total and --json");
	if (given.timeline && (has_table || given.folded || given.flame_graph ||
			       given.accumulated || given.show_address || given.separate))
		return cli_usage_error("--timeline is a view of its own; drop -l, -g, -d, -c, -a, "
				       "-w, --total, --separate, --folded and --flamegraph");
	if (given.timeline)
		options->view = VIEW_TIMELINE;
	else if (given.folded)
		options->view = VIEW_FOLDED;
	else if (given.callgraph)
		options->view = VIEW_CALLS;
	else if (given.details)
		options->view = VIEW_ADDRESSES;
	else if (given.debug_info && !given.symbols)
		options->view = VIEW_LINES;
	else if (given.symbols || given.show_address || options->counts_callees)
		options->view = VIEW_SYMBOLS;
	else if (given.flame_graph && !given.json && !given.output)
		options->view = VIEW_NONE;
	else
		options->view = given.inlined || options->included_symbols.count ||
						options->excluded_symbols.count
					? VIEW_SYMBOLS
					: VIEW_IMAGES;
	if (given.folded || given.flame_graph)
		options->read.separates[LABEL_THREAD_NAME] = SEPARATE_ALWAYS;
	if (given.timeline)
		options->read.separates[LABEL_STEP] = SEPARATE_ALWAYS;
	options->lists_hottest =
		!oprofile && options->view == VIEW_IMAGES && !given.json && !given.no_header;
	options->hides_startup = options->counts_callees && options->view != VIEW_CALLS &&
				 !given.json && !options->included_symbols.count;
	options->read.wants_chains |= given.folded || given.flame_graph || given.callgraph;
	return 0;
}

static int take_options(struct view_options *options, const char *const *operands)
{
	*options = (struct view_options){
		.symbols.wants_lines = given.debug_info,
		.symbols.wants_inlined = given.inlined,
		.reverses = given.reverse,
		.accumulates = given.accumulated,
		.shows_addresses = given.show_address || given.details,
		.shows_paths = given.long_names,
		.hides_header = given.no_header,
		.is_json = given.json,
		.output = given.output,
		.flame_graph = given.flame_graph,
	};
	if (options_take(options, operands) || choose_view(options) ||
	    options_take_words(
		    options, given.sort, take_sort_key,
		    "--sort takes sample, image, app-name, symbol, debug, vma and formula"))
		return EXIT_USAGE;
	return options_take_words(options, given.separate, options_take_separation,
				  "--separate takes host, cpu, tgid, tid and comm");
}

int main(int argc, const char **argv)
{
	struct view_options options;

	cli_name_command(argv, "report");
	if (strcmp(argv[0], "oparchive") == 0)
		return cli_finish(oparchive_main(argc, argv));
	if (strcmp(argv[0], "opgprof") == 0)
		return cli_finish(opgprof_main(argc, argv));

	const char *const *const operands =
		cli_parse(argc, argv, table, "[OPTION...] [IMAGE|FILE|TAG:LIST]...", 0);

	if (has_oprofiles_layout())
		return cli_finish(opreport_run(operands, take_options,
					       given.xml ? oprofile_command_line : NULL));

	int status = take_options(&options, operands);

	if (status == 0 && report_run(&options) < 0)
		status = EXIT_FAILURE;
	arena_release(&options.arena);
	return cli_finish(status);
}
