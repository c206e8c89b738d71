/* SPDX-License-Identifier: MIT */
/* The plugin for clients of libpfm4 and PAPI. It has this same shared object preloaded. */
#include "plugins/libpfm/names.h"
#include "plugins/opev-plugin.h"

static int adapt(struct opev_launch *launch)
{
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
