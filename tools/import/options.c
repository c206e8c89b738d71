/* SPDX-License-Identifier: MIT */
#include "tools/import/options.h"

#include "tools/cli.h"

const char **import_parse(int argc, const char **argv, const char **core_pmu)
{
	static char *pmu;
	static const struct poptOption options[] = {
		{ "pmu", '\0', POPT_ARG_STRING, &pmu, 0,
		  "json: the lists are for this kind of core, such as cpu_atom", "NAME" },
		CLI_COMMON_OPTIONS
	};
	const char **const operands =
		cli_parse(argc, argv, options, "[OPTION...] json FILE... | libpfm PMU", 0);

	*core_pmu = pmu;
	return operands;
}
