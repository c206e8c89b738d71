/* SPDX-License-Identifier: MIT */
/* opev diff: what changed between two commands, two counts or two profiles. */
#include "tools/diff/diff.h"

#include "support/file.h"
#include "tools/perfdata/perf_file.h"

#include <stdlib.h>
#include <sys/stat.h>

/* The command line as popt leaves it. */
static struct {
	int json, markdown, run, regions, no_multiplex, keep_going, exact;
	char *flame_graph, *output, *repeat, *warmup;
	const char **fail_above, **events;
} given;

static struct poptOption options_for_running[] = {
	FLAG("run", '\0', run, "OLD and NEW are commands, to be counted in turns"),
	LIST("events", '\0', events, "SPECS",
	     "count these events; a comma list, and may be repeated"),
	/* It comes first, and so hides the -e of profiles. */
	LIST(NULL, 'e', events, "LIST", "with --run, --events; otherwise --exclude-symbols"),
	TEXT("repeat", '\0', repeat, "N", "run N pairs, not as many as it takes to tell"),
	TEXT("warmup", '\0', warmup, "N", "first run N pairs that are not judged; 1 by default"),
	FLAG("regions", '\0', regions, "a row for each region that the commands mark"),
	FLAG("no-multiplex", '\0', no_multiplex,
	     "run as often as it takes for no event to take turns"),
	FLAG("keep-going", '\0', keep_going, "count the other events if some cannot be counted"),
	FLAG("exact", '\0', exact, "refuse events that need an estimate"), POPT_TABLEEND
};

static const struct poptOption table[] = {
	LIST("fail-above", '\0', fail_above, "[EVENT=]PERCENT,...",
	     "end with status 3 if a value got worse by more"),
	FLAG("json", '\0', json, "a JSON object for each value"),
	FLAG("markdown", '\0', markdown, "a table in Markdown, for a pull request"),
	TEXT("output-file", 'o', output, "FILE", "write the comparison to FILE"),
	TEXT("flamegraph", '\0', flame_graph, "FILE", "draw the profiles' difference in SVG"),
	INCLUDE(options_for_running, "Running commands:"),
	INCLUDE(options_for_selecting, "Selecting, in profiles:"),
	INCLUDE(options_for_symbols, "Symbols, in profiles:"),
	CLI_COMMON_OPTIONS
};

static bool is_profile(const char *path)
{
	struct stat status;

	return is_perf_data(path) || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static bool selects_in_profiles(const struct view_options *options)
{
	for (size_t i = 0; i < LABELS; i++)
		if (options->read.only[i].count)
			return true;
	return options->read.has_window || options->read.thread_names.count ||
	       options->flame_graph || options->counts_callees || options->threshold > 0 ||
	       options->excludes_dependent || options->included_symbols.count ||
	       options->excluded_symbols.count || options->images.count ||
	       options->excluded_images.count || options->own_images.count;
}

static int compare_files(struct changes *changes, const char *const paths[SIDES],
			 const struct view_options *options)
{
	const bool has_profiles[] = { is_profile(paths[OLD]), is_profile(paths[NEW]) };

	if (given.repeat || given.warmup || given.regions || given.no_multiplex ||
	    given.keep_going || given.exact)
		return cli_usage_error("the options for running commands need --run");
	if (options->read.inputs.count || options->read.sessions.count)
		return cli_usage_error("diff takes two files or folders, and no more");
	if (options->output && (file_is_same(paths[OLD], options->output) ||
				file_is_same(paths[NEW], options->output))) {
		cli_error("%s is to be compared, and is not overwritten", options->output);
		return EXIT_FAILURE;
	}
	if (has_profiles[OLD] && has_profiles[NEW]) {
#ifdef HAVE_ELFUTILS
		return compare_profiles(changes, paths, options) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
#else
		cli_error("this opev was built without elfutils, so it compares only counts");
		cli_hint("for profiles, install libdw and libelf, and configure --with-elfutils");
		return EXIT_FAILURE;
#endif
	}
	if (has_profiles[OLD] || has_profiles[NEW]) {
		const char *const other = paths[has_profiles[OLD] ? NEW : OLD];

		cli_error("%s is a profile, but %s %s", paths[has_profiles[OLD] ? OLD : NEW], other,
			  file_exists("%s", other) ? "is not" : "is missing");
		return EXIT_FAILURE;
	}
	if (selects_in_profiles(options))
		return cli_usage_error(
			"counts take only --fail-above, --json, --markdown, -o and event:LIST");
	return compare_counts(changes, paths, &options->events) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int parse_count(const char *option, const char *text, uint64_t least, uint64_t *count)
{
	enum { MOST = 1000000 };

	if (!text || (parse_number(span_of(text), 10, count) && *count >= least && *count <= MOST))
		return 0;
	return cli_usage_error("%s takes a number from %d to %d, not '%s'", option, (int)least,
			       MOST, text);
}

static int compare_commands(struct changes *changes, const char *const commands[SIDES],
			    const struct view_options *view, const struct gate *gate)
{
	struct run_options options = {
		.count = { .event_lists = given.events,
			   .target.kind = OPEV_TARGET_CHILD,
			   .meter_flags = (given.exact ? OPEV_METER_EXACT : 0U) |
					  (given.regions ? OPEV_METER_REGIONS : 0U),
			   .regions = given.regions,
			   .keep_going = given.keep_going,
			   .no_multiplex = given.no_multiplex },
		.warmups = 1,
		.selected = &view->events,
		.gate = gate,
	};

	if (selects_in_profiles(view) || view->read.inputs.count || view->read.sessions.count)
		return cli_usage_error(
			"--run takes two commands, each in quotes, and no option for profiles");
	if (parse_count("--repeat", given.repeat, 1, &options.repeats) ||
	    parse_count("--warmup", given.warmup, 0, &options.warmups) ||
	    split_command(commands[OLD], &options.commands[OLD]) ||
	    split_command(commands[NEW], &options.commands[NEW]))
		return EXIT_USAGE;
	return compare_runs(changes, &options) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(struct view_options *options, struct changes *changes, const char *const *operands)
{
	print_fn *const print = given.json	 ? changes_print_json
				: given.markdown ? changes_print_markdown
						 : changes_print_table;
	struct gate gate;

	if (!operands[OLD] || !operands[NEW])
		return cli_usage_error("diff needs an old and a new count, two profiles, or --run "
				       "and two commands");
	if (given.json && given.markdown)
		return cli_usage_error("give only one of --json and --markdown");
	if (gate_parse(&gate, given.fail_above) || options_take(options, operands + SIDES))
		return EXIT_USAGE;

	const struct words excluded = options_split(options, given.run ? NULL : given.events);

	for (size_t i = 0; i < excluded.count; i++)
		LIST_ADD(&options->arena, &options->excluded_symbols, excluded.items[i]);

	const int status = given.run ? compare_commands(changes, operands, options, &gate)
				     : compare_files(changes, operands, options);

	if (status)
		return status;
	if (gate_apply(&gate, changes) < 0 || output_write(given.output, print, changes) < 0)
		return EXIT_FAILURE;
	/* In a log of both streams, the verdict should follow the table. */
	fflush(stdout);
	if (changes->obstacle) {
		cli_error("the commands cannot be compared: %s", changes->obstacle);
		return EXIT_FAILURE;
	}
	gate_explain(changes);
	return gate_worst_status(changes);
}

int main(int argc, const char **argv)
{
	argv[0] = "opev diff";

	const char *const *const operands =
		cli_parse(argc, argv, table, "[OPTION...] OLD NEW [IMAGE|TAG:LIST]...", 0);
	struct view_options options = { .view = VIEW_SYMBOLS,
					.read.wants_chains = given.flame_graph,
					.output = given.output,
					.flame_graph = given.flame_graph };
	struct changes changes = { 0 };
	const int status = run(&options, &changes, operands);

	pool_free(&changes.strings);
	free(changes.items);
	arena_release(&options.arena);
	return cli_finish(status);
}
