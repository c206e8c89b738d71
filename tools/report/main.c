/* SPDX-License-Identifier: MIT */
/* opev report: where the samples of perf.data files fell. */
#include "tools/cli.h"
#include "tools/report/report.h"

#include <stdlib.h>

int main(int argc, const char **argv)
{
	struct options options;

	argv[0] = "opev report";

	int status = options_parse(&options, argc, argv);

	if (status == 0 && !report_run(&options))
		status = EXIT_FAILURE;
	options_free(&options);
	return cli_finish(status);
}
