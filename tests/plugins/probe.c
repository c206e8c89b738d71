/* SPDX-License-Identifier: MIT */
/* A plugin for sh that uses every call of the interface. The macros make broken ones. */
#include <opev-plugin.h>

#include <stdlib.h>

#ifndef ENTRY
#define ENTRY opev_plugin_v1
#endif
#ifndef SIZE
#define SIZE sizeof(struct opev_plugin)
#endif
#ifndef NAME
#define NAME "probe"
#endif
#ifndef ADAPT
#define ADAPT adapt
#endif

__attribute__((unused)) static int adapt(struct opev_launch *launch)
{
	const char *const folder = getenv("PROBE_WANTS_FILES") ? launch->temp_dir(launch) : "";

	if (!folder || getenv("PROBE_FAILS"))
		return -1;
	launch->set_env(launch, "PROBE_FOLDER", folder);
	if (getenv("PROBE_EDITS")) {
		launch->insert_arg(launch, 1, "first");
		launch->insert_arg(launch, 1, "second");
		launch->replace_arg(launch, 1, launch->format(launch, "<%s>", launch->argv[1]));
		launch->replace_arg(launch, 2, NULL);
		launch->insert_arg(launch, launch->argc, launch->program);
	}
	return 0;
}

static const char *const programs[] = { "sh", "ba?h", NULL };

const struct opev_plugin ENTRY = { SIZE, NAME, "A probe", programs, ADAPT };
