/* SPDX-License-Identifier: MIT */
/* The plugin for clients of libpfm4 and PAPI. It has this same shared object preloaded. */
#include "plugins/common/plugin.h"
#include "plugins/libpfm/names.h"

#include <stdlib.h>

/* The libraries take one name at a time, so sets are expanded where a list is known to be. */
static int expand_variable(const char *name)
{
	const char *const given = getenv(name);
	const char *const list = given ? spec_without_sets(launch->ctx, given) : NULL;

	if (list && list != given)
		launch->set_env(launch, name, list);
	return given && !list ? -EINVAL : 0;
}

static int expand_option(size_t index, const char *option)
{
	if (strncmp(launch->argv[index], option, strlen(option)) != 0)
		return 0;

	const char *const list =
		spec_without_sets(launch->ctx, launch->argv[index] + strlen(option));

	if (list)
		launch->replace_arg(launch, index, text_of("%s%s", option, list));
	return list ? 0 : -EINVAL;
}

static int expand_operand(size_t index)
{
	const char *const plain = spec_without_sets(launch->ctx, launch->argv[index]);

	if (!plain || plain == launch->argv[index])
		return plain ? 0 : -EINVAL;

	struct opev_spec *const list = spec_list(plain, 0);

	for (const struct opev_spec *const *member = list->members; *member; member++)
		launch->insert_arg(launch, index, (*member)->text);
	launch->replace_arg(launch, index, NULL);
	opev_spec_free(list);
	return 0;
}

static int adapt(struct opev_launch *given)
{
	plugin_start(given);

	const bool takes_names = patterns_match("papi_command_line,check_events", launch->program);
	int result = expand_variable("PAPI_EVENTS");

	for (size_t i = 1; i < launch->argc; i++)
		result |= takes_names ? expand_operand(i)
				      : expand_option(i, "--benchmark_perf_counters=");
	if (result < 0)
		return -EINVAL;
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
