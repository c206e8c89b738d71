/* SPDX-License-Identifier: MIT */
/* opev diff: what changed between two counts, or between two profiles. */
#include "tools/diff/diff.h"

#include "support/file.h"
#include "tools/perfdata/perf_file.h"

#include <stdlib.h>
#include <sys/stat.h>

/* The command line as popt leaves it. */
static struct {
	int json;
	char *fail_above, *flame_graph, *output;
} given;

static const struct poptOption table[] = {
	TEXT("fail-above", '\0', fail_above, "PERCENT",
	     "end with status 3 if a value rose by more"),
	FLAG("json", '\0', json, "a JSON object for each value"),
	TEXT("output-file", 'o', output, "FILE", "write the comparison to FILE"),
	TEXT("flamegraph", '\0', flame_graph, "FILE", "draw the profiles' difference in SVG"),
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
	return options->flame_graph || options->counts_callees || options->threshold > 0 ||
	       options->excludes_dependent || options->included_symbols.count ||
	       options->excluded_symbols.count || options->images.count ||
	       options->excluded_images.count || options->own_images.count;
}

static int compare(struct changes *changes, const char *const paths[SIDES],
		   const struct view_options *options)
{
	const bool has_profiles[] = { is_profile(paths[OLD]), is_profile(paths[NEW]) };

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
		return cli_usage_error("counts take only --fail-above, --json, -o and event:LIST");
	return compare_counts(changes, paths, &options->events) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run(struct view_options *options, struct changes *changes, const char *const *operands)
{
	double most_percent = 0;

	if (!operands[OLD] || !operands[NEW])
		return cli_usage_error("diff needs an old and a new count, or two profiles");
	if (given.fail_above && !options_parse_percent(given.fail_above, &most_percent))
		return cli_usage_error("--fail-above takes a percentage, not '%s'",
				       given.fail_above);

	int status = options_take(options, operands + SIDES);

	if (!status)
		status = compare(changes, operands, options);
	if (status)
		return status;
	if (output_write(given.output, given.json ? changes_print_json : changes_print_table,
			 changes) < 0)
		return EXIT_FAILURE;
	/* In a log of both streams, the verdict should follow the table. */
	fflush(stdout);
	return given.fail_above ? changes_gate(changes, most_percent) : EXIT_SUCCESS;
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
