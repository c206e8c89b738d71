/* SPDX-License-Identifier: MIT */
/* The plugin for clients of libpfm4 and PAPI. It has this same shared object preloaded. */
#include "plugins/common/messages.h"
#include "plugins/libpfm/names.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The program may change its working folder before it reads the files. */
static const char *absolute(struct opev_launch *launch, const char *path)
{
	char *const here = *path == '/' ? NULL : getcwd(NULL, 0);

	if (here)
		path = launch->format(launch, "%s/%s", here, path);
	free(here);
	return path;
}

static void pass_folder(struct opev_launch *launch, const char *variable, const char *option)
{
	const char *const folder = option ? option : getenv(variable);

	if (folder && *folder)
		launch->set_env(launch, variable, absolute(launch, folder));
}

static int add_file(struct opev_launch *launch, const char **list, const char *file)
{
	const char *const path = absolute(launch, file);

	if (strchr(path, ':'))
		return say(launch, OPEV_ERROR,
			   "cannot pass %s on to the program: OPEV_EVENTS cannot hold a ':'", path);
	*list = *list ? launch->format(launch, "%s:%s", *list, path) : path;
	return 0;
}

static int pass_event_files(struct opev_launch *launch)
{
	const char *const inherited = getenv("OPEV_EVENTS");
	char *const files = launch->format(launch, "%s", inherited ? inherited : "");
	const char *list = NULL;
	int result = 0;

	for (char *rest, *file = strtok_r(files, ":", &rest); file;
	     file = strtok_r(NULL, ":", &rest))
		result |= add_file(launch, &list, file);
	for (const char *const *file = launch->opts->event_files; file && *file; file++)
		result |= add_file(launch, &list, *file);
	if (list)
		launch->set_env(launch, "OPEV_EVENTS", list);
	return result;
}

static int adapt(struct opev_launch *launch)
{
	const char *const preloads = getenv("LD_PRELOAD");

	if (strpbrk(launch->plugin_path, ": "))
		return say(launch, OPEV_ERROR,
			   "cannot preload %s: LD_PRELOAD cannot hold a blank or a ':'",
			   launch->plugin_path);
	launch->set_env(launch, "LD_PRELOAD",
			preloads && *preloads
				? launch->format(launch, "%s:%s", preloads, launch->plugin_path)
				: launch->plugin_path);
	pass_folder(launch, "OPEV_EVENTS_DIR", launch->opts->events_dir);
	pass_folder(launch, "OPEV_SYSROOT", launch->opts->sysroot);
	if (launch->opts->cpu_type)
		launch->set_env(launch, CPU_TYPE_VARIABLE, launch->opts->cpu_type);
	return pass_event_files(launch);
}

static const char *const programs[] = { "papi_*", "check_events", "evt2raw", NULL };

const struct opev_plugin opev_plugin_v1 = {
	.size = sizeof(struct opev_plugin),
	.name = "libpfm",
	.summary = "Any program linked to PAPI or libpfm4, through a preload",
	.programs = programs,
	.adapt = adapt,
};
