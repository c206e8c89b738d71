/* SPDX-License-Identifier: MIT */
/* opev import: libpfm4's tables here, and other tools' files in a program of their own. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/import/options.h"

struct table {
	const char *pmu;
	bool started;
};

static int print_code(void *user, const char *name, uint64_t config, uint64_t config1)
{
	struct table *const table = user;

	if (!table->started)
		printf("# Names and codes from libpfm4's %s table, printed by: opev import libpfm "
		       "%s\n"
		       "# Do not edit: importing again replaces this file.\n",
		       table->pmu, table->pmu);
	table->started = true;

	printf("event:0x%" PRIx64, config);
	if (config1)
		printf(" config1:0x%" PRIx64, config1);
	printf(" name:%s\n", name);
	return 0;
}

static int import_libpfm(const char *pmu)
{
	struct opev_ctx *const ctx = cli_open_context();
	struct table table = { .pmu = pmu };

	if (!ctx)
		return EXIT_FAILURE;

	const int result = opev_libpfm_table(ctx, pmu, print_code, &table);

	if (result < 0)
		cli_print_diag(NULL, opev_ctx_error(ctx));
	opev_ctx_free(ctx);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int import_main(int argc, const char **argv)
{
	const struct import_options *options;
	const char **const operands = import_parse(argc, argv, &options);

	if (!operands[0])
		return cli_usage_error(
			"say what to import: json FILE..., likwid FILE... or libpfm PMU");
	if (strcmp(operands[0], "json") == 0 || strcmp(operands[0], "likwid") == 0)
		return external_run("opev-import-json", argc, argv);
	if (strcmp(operands[0], "libpfm") != 0)
		return cli_usage_error("cannot import '%s': the kinds are likwid, json and libpfm",
				       operands[0]);
	if (!operands[1] || operands[2])
		return cli_usage_error("import libpfm takes one PMU name, such as skx");
	if (options->core_pmu || options->table)
		return cli_usage_error("%s is for import json",
				       options->table ? "--table" : "--pmu");
	return cli_finish(import_libpfm(operands[1]));
}
