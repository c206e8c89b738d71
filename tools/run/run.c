/* SPDX-License-Identifier: MIT */
#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/run/launch.h"
#include "tools/run/plugins.h"
#include "tools/run/start.h"

#include <stdlib.h>
#include <string.h>

/* As in `opev run sudo perf`, where --plugin perf would read sudo's arguments as perf's. */
static const char *find_wrapped_program(const struct plugin *plugins, const char *const *command)
{
	while (*command && !plugins_find_program(plugins, basename(*command)))
		command++;
	return *command;
}

static const struct plugin *choose_plugin(const struct plugin *plugins, const char *name,
					  const char *const *command)
{
	const char *const program = basename(command[0]);
	const struct plugin *const chosen =
		name ? plugins_find_name(plugins, name) : plugins_find_program(plugins, program);

	if (chosen)
		return chosen;
	if (name)
		cli_error("there is no plugin named '%s'", name);
	else
		cli_error("no plugin serves a program named '%s'", program);

	const char *const wrapped = name ? NULL : find_wrapped_program(plugins, command);

	if (wrapped)
		cli_hint("to serve %s, put opev directly before it: %s ... opev run %s ...",
			 wrapped, command[0], wrapped);
	if (!plugins)
		cli_hint("there is none in " PKGLIBDIR "/plugins or $OPEV_PLUGIN_PATH");
	for (; plugins; plugins = plugins->next)
		cli_hint("--plugin %s: %s", plugins->table->name, plugins->table->summary);
	return NULL;
}

static int print_command(const struct launch *launch)
{
	launch_print(launch);
	if (launch->temp_dir)
		cli_warning("the command needs %s, which is left for you to remove",
			    launch->temp_dir);
	return EXIT_SUCCESS;
}

static int adapt_and_start(const struct plugin *plugin, const char *const *command, bool is_dry_run)
{
	const struct opev_opts opts = cli_context_options();
	const struct opev_launch given = { .ctx = cli_open_context(),
					   .opts = &opts,
					   .plugin_path = plugin->path,
					   .program = basename(command[0]),
					   .argv = command,
					   .is_dry_run = is_dry_run };
	struct launch launch;
	int status = EXIT_FAILURE;

	if (!given.ctx)
		return EXIT_FAILURE;
	launch_start(&launch, &given);

	const int result = plugin->table->adapt(&launch.shared);

	launch_finish(&launch);
	if (!launch.command.count)
		cli_error("the plugin %s left no command to run", plugin->table->name);
	if (result < 0 || !launch.command.count)
		launch_remove_files(&launch);
	else
		status = is_dry_run ? print_command(&launch) : start_program(&launch);
	launch_free(&launch);
	opev_ctx_free(given.ctx);
	return status;
}

int run_main(int argc, const char **argv)
{
	static char *plugin_name;
	static int is_dry_run;
	static const struct poptOption table[] = {
		{ "plugin", '\0', POPT_ARG_STRING, &plugin_name, 0,
		  "use this plugin, whatever the program is called", "NAME" },
		{ "dry-run", 'n', POPT_ARG_NONE, &is_dry_run, 0,
		  "print the adapted command instead of running it", NULL },
		CLI_COMMON_OPTIONS
	};
	const char *const *const command = cli_parse(
		argc, argv, table, "[OPTION...] PROGRAM [ARG...]", POPT_CONTEXT_POSIXMEHARDER);

	if (!command[0])
		return cli_usage_error("no program was given");

	struct plugin *const plugins = plugins_load();
	const struct plugin *const plugin = choose_plugin(plugins, plugin_name, command);
	const int status = plugin ? adapt_and_start(plugin, command, is_dry_run) : EXIT_FAILURE;

	plugins_free(plugins);
	return status;
}
