/* SPDX-License-Identifier: MIT */
#include "tools/view/options.h"

#include "tools/perfdata/perf_file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

int output_write(const char *path, print_fn *print, const void *subject)
{
	if (!path || strcmp(path, "-") == 0) {
		print(stdout, subject);
		return 0;
	}
	if (is_perf_data(path)) {
		cli_error("%s is a profile, and is not overwritten", path);
		cli_hint("--input names the file to read");
		return -EINVAL;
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
	return ok ? 0 : -EIO;
}

int output_write_graph(const struct view_options *options, print_fn *print, const void *subject)
{
	const int result = output_write(options->flame_graph, print, subject);
	struct stat graph, output;

	/* Only once the graph is written is its file known under any name. */
	if (result < 0 || !options->output || strcmp(options->output, "-") == 0 ||
	    strcmp(options->flame_graph, "-") == 0 || stat(options->flame_graph, &graph) < 0 ||
	    stat(options->output, &output) < 0 || !S_ISREG(graph.st_mode) ||
	    graph.st_dev != output.st_dev || graph.st_ino != output.st_ino)
		return result;
	cli_error("%s holds the flame graph, and is not overwritten", options->output);
	cli_hint("give --output-file another name, or leave it out");
	return -EINVAL;
}
