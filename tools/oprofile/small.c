/* SPDX-License-Identifier: MIT */
/* The two of OProfile's programs that have next to nothing to do. */
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/common/target.h"

#include <stdlib.h>

int check_perfevents_main(int argc, const char **argv)
{
	static int is_verbose;
	static const struct poptOption table[] = { { "verbose", 'v', POPT_ARG_NONE, &is_verbose, 0,
						     "say what the kernel answered", NULL },
						   CLI_COMMON_OPTIONS };
	static const struct target self = { .kind = OPEV_TARGET_CALLER };

	if (*cli_parse(argc, argv, table, "[OPTION...]", 0))
		return cli_usage_error("it takes no operand");

	struct opev_ctx *const ctx = cli_open_context();
	struct opev_meter *const meter = ctx ? target_new_meter(&self, ctx, 0) : NULL;
	struct opev_plan *plan = NULL;
	int status = EXIT_FAILURE;

	/* opev is of use with no PMU, so any event that opens will do. */
	if (meter && opev_resolve(ctx, "page-faults:u", &plan) == 0) {
		target_must(opev_meter_add(meter, plan));
		target_open(meter, 0);

		const struct opev_refusal *const refusal = opev_meter_result(meter, 0)->refusal;

		status = !refusal ? EXIT_SUCCESS : refusal->error ? refusal->error : EXIT_FAILURE;
		if (is_verbose)
			cli_say("", "perf_event_open: %s", refusal ? refusal->cause : "it works");
	}
	target_close(meter);
	opev_plan_free(plan);
	opev_ctx_free(ctx);
	return status;
}

int opimport_main(int argc, const char **argv)
{
	static char *abi, *output;
	static int flag;
	static const struct poptOption table[] = {
		{ "abi", 'a', POPT_ARG_STRING, &abi, 0, "has no effect", "FILE" },
		{ "output", 'o', POPT_ARG_STRING, &output, 0, "has no effect", "FILE" },
		{ "force", 'f', POPT_ARG_NONE, &flag, 0, "has no effect", NULL },
		{ "verbose", 'V', POPT_ARG_NONE, &flag, 0, "has no effect", NULL },
		CLI_COMMON_OPTIONS
	};

	cli_parse(argc, argv, table, "[OPTION...] FILE", 0);
	cli_error("opimport is not needed, and has converted nothing: a profile is a perf.data "
		  "file, which opreport reads as it is");
	cli_hint("to report on another machine, take along what 'oparchive -o DIR' makes");
	return EXIT_FAILURE;
}
