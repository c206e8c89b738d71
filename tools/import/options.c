/* SPDX-License-Identifier: MIT */
#include "tools/import/options.h"

#include "tools/common/cli.h"

const char **import_parse(int argc, const char **argv, const struct import_options **options)
{
	static struct import_options given;
	static const struct poptOption table[] = {
		{ "pmu", '\0', POPT_ARG_STRING, &given.core_pmu, 0,
		  "json: the lists are for this kind of core, such as cpu_atom", "NAME" },
		{ "table", '\0', POPT_ARG_STRING, &given.table, 0,
		  "json: only the events of one table: core, uncore, cpu_core or cpu_atom",
		  "PART" },
		{ "no-descriptions", '\0', POPT_ARG_NONE, &given.no_descriptions, 0,
		  "json: leave out the lists' descriptions", NULL },
		CLI_COMMON_OPTIONS
	};

	*options = &given;
	return cli_parse(argc, argv, table,
			 "[OPTION...] json FILE... | likwid FILE... | libpfm PMU", 0);
}
