/* SPDX-License-Identifier: MIT */
#include "tools/run/run.h"

#include "support/file.h"

#include <stdlib.h>
#include <unistd.h>

/* It lies among the plugins, and this name keeps it from being loaded as one. */

const char *environment_absolute(const char *path)
{
	char *const here = *path == '/' ? NULL : getcwd(NULL, 0);

	if (here)
		path = text_of("%s/%s", here, path);
	free(here);
	return path;
}

static void pass_folder(struct opev_launch *launch, const char *variable, const char *option)
{
	const char *const folder = option ? option : getenv(variable);

	if (folder && *folder)
		launch->set_env(launch, variable, environment_absolute(folder));
}

static int add_file(const char **list, struct span file)
{
	const char *const path = environment_absolute(text_of("%.*s", SPAN_ARGS(file)));

	if (strchr(path, ':')) {
		cli_error("cannot pass %s on to the program: OPEV_EVENTS cannot hold a ':'", path);
		return -EINVAL;
	}
	*list = *list ? text_of("%s:%s", *list, path) : path;
	return 0;
}

int environment_pass_options(struct opev_launch *launch)
{
	const char *const inherited = getenv("OPEV_EVENTS");
	const char *list = NULL;
	int result = 0;

	pass_folder(launch, "OPEV_EVENTS_DIR", launch->opts->events_dir);
	pass_folder(launch, "OPEV_SYSROOT", launch->opts->sysroot);
	for (struct span rest = span_of(inherited ? inherited : ""), file;
	     span_next(&rest, ':', &file);)
		if (file.length)
			result |= add_file(&list, file);
	for (const char *const *file = launch->opts->event_files; file && *file; file++)
		result |= add_file(&list, span_of(*file));
	if (list)
		launch->set_env(launch, "OPEV_EVENTS", list);
	return result;
}

static int add_preload(struct opev_launch *launch, const char *path, bool is_first)
{
	const char *const others = launch_get_env(launch, "LD_PRELOAD");

	if (strpbrk(path, ": ")) {
		cli_error("cannot preload %s: LD_PRELOAD cannot hold a blank or a ':'", path);
		return -EINVAL;
	}
	launch->set_env(
		launch, "LD_PRELOAD",
		others ? text_of("%s:%s", is_first ? path : others, is_first ? others : path)
		       : path);
	return 0;
}

static int add_own_preload(struct opev_launch *launch, bool is_first)
{
	const char *const others = launch_get_env(launch, "LD_PRELOAD");

	/* An outer run's copy serves both, and a second would swap what the first had swapped. */
	if (others && strstr(others, "/" PRELOAD_FILE))
		return 0;
	for (struct span rest = span_of(plugins_folders()), folder;
	     span_next(&rest, ':', &folder);) {
		const char *const path = text_of("%.*s/" PRELOAD_FILE, SPAN_ARGS(folder));

		if (folder.length && file_exists("%s", path))
			return add_preload(launch, environment_absolute(path), is_first);
	}
	cli_error("there is no " PRELOAD_FILE " in " PLUGIN_FOLDER " or $OPEV_PLUGIN_PATH");
	return -EINVAL;
}

int environment_preload_swaps(struct opev_launch *launch)
{
	return add_own_preload(launch, true);
}

int environment_preload(struct opev_launch *launch, const char *path)
{
	launch_of(launch)->has_plugin_preload = true;
	if (add_preload(launch, path, false) < 0 || add_own_preload(launch, false) < 0)
		return -EINVAL;
	return environment_pass_options(launch);
}
