/* SPDX-License-Identifier: MIT */
/*
 * A plugin of the first release. It gives printenv the raw code of the event that it is
 * asked for.
 */
#include <opev-plugin.h>

static int adapt(struct opev_launch *launch)
{
	struct perf_event_attr attr;
	struct opev_plan *plan;

	if (launch->size < sizeof(*launch) || launch->argc != 2 || !launch->temp_dir(launch))
		return -1;
	if (opev_resolve(launch->ctx, launch->argv[1], &plan) < 0) {
		launch->report(launch, opev_ctx_error(launch->ctx));
		return -1;
	}

	const int result = opev_plan_attr(plan, 0, &attr, sizeof(attr));

	opev_plan_free(plan);
	if (result < 0) {
		launch->report(launch, &(struct opev_diag){ .message = "not one counter",
							    .severity = OPEV_ERROR });
		launch->suggest_count(launch, launch->argv[1], NULL);
		return result;
	}
	launch->set_env(launch, "CODE", launch->format(launch, "r%llx", attr.config));
	launch->set_env(launch, "CPU", launch->opts->cpu_type);
	launch->replace_arg(launch, 1, "CODE");
	launch->insert_arg(launch, launch->argc, "CPU");
	return 0;
}

static const char *const programs[] = { "printenv", NULL };

const struct opev_plugin opev_plugin_v1 = { sizeof(opev_plugin_v1), "released", "Prints a code",
					    programs, adapt };
