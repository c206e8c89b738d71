/* SPDX-License-Identifier: MIT */
/* The plugin for clients of libpfm4 and PAPI. It has this same shared object preloaded. */
#include "plugins/common/specs.h"
#include "plugins/libpfm/names.h"

#include <stdlib.h>
#include <string.h>

/* The libraries take one name at a time, so sets are expanded where a list is known to be. */
static int expand_variable(struct opev_launch *launch, const char *name)
{
	const char *const given = getenv(name);
	const char *const list = given ? spec_without_sets(launch, launch->ctx, given) : NULL;

	if (list && list != given)
		launch->set_env(launch, name, list);
	return given && !list ? -1 : 0;
}

static int expand_option(struct opev_launch *launch, size_t index, const char *option)
{
	if (strncmp(launch->argv[index], option, strlen(option)) != 0)
		return 0;

	const char *const list =
		spec_without_sets(launch, launch->ctx, launch->argv[index] + strlen(option));

	if (list)
		launch->replace_arg(launch, index, launch->format(launch, "%s%s", option, list));
	return list ? 0 : -1;
}

static int expand_operand(struct opev_launch *launch, size_t index)
{
	const char *const plain = spec_without_sets(launch, launch->ctx, launch->argv[index]);

	if (!plain || plain == launch->argv[index])
		return plain ? 0 : -1;

	struct opev_spec *const list = spec_list(launch, plain, 0);

	for (const struct opev_spec *const *member = list->members; *member; member++)
		launch->insert_arg(launch, index, (*member)->text);
	launch->replace_arg(launch, index, NULL);
	opev_spec_free(list);
	return 0;
}

static int adapt(struct opev_launch *launch)
{
	const bool takes_names = strcmp(launch->program, "papi_command_line") == 0 ||
				 strcmp(launch->program, "check_events") == 0;
	int result = expand_variable(launch, "PAPI_EVENTS");

	for (size_t i = 1; i < launch->argc; i++)
		result |= takes_names ? expand_operand(launch, i)
				      : expand_option(launch, i, "--benchmark_perf_counters=");
	if (result < 0)
		return -1;
	if (launch->opts->cpu_type)
		launch->set_env(launch, CPU_TYPE_VARIABLE, launch->opts->cpu_type);
	return launch->preload(launch, launch->plugin_path);
}

static const char *const programs[] = { "papi_*", "check_events", "evt2raw", NULL };

const struct opev_plugin opev_plugin_v1 = {
	.size = sizeof(struct opev_plugin),
	.name = "libpfm",
	.summary = "Any program linked to PAPI or libpfm4, through a preload",
	.programs = programs,
	.adapt = adapt,
};
