/* SPDX-License-Identifier: MIT */
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/run/environment.h"
#include "tools/run/known.h"
#include "tools/run/launch.h"
#include "tools/run/plugins.h"
#include "tools/run/shims.h"
#include "tools/run/stand_ins.h"
#include "tools/run/start.h"

#include <stdlib.h>
#include <string.h>

static struct {
	char *plugin;
	const char **pairs; /* STAND_IN=EVENT */
	int is_script, is_dry_run;
} given;

/* How the program is reached, apart from the stand-ins. */
struct route {
	const struct plugin *plugins;
	const struct plugin *plugin; /* may be NULL */
	bool is_script;
};

/* As in `opev run sudo perf`, where --plugin perf would read sudo's arguments as perf's. */
static const char *find_wrapped_program(const struct plugin *plugins, const char *const *command)
{
	while (*command && !plugins_find_program(plugins, basename(*command)))
		command++;
	return *command;
}

static void list_plugins(const struct plugin *plugins)
{
	if (!plugins)
		cli_hint("there is none in " PLUGIN_FOLDER " or $OPEV_PLUGIN_PATH");
	for (; plugins; plugins = plugins->next)
		cli_hint("--plugin %s: %s", plugins->table->name, plugins->table->summary);
}

static void refuse_program(const struct plugin *plugins, const struct known_tool *tool,
			   const char *const *command)
{
	const char *const wrapped = find_wrapped_program(plugins, command);

	cli_error("no plugin serves a program named '%s'", basename(command[0]));
	if (known_suggest(tool, command[0]))
		return;
	if (wrapped)
		cli_hint("to serve %s, put opev directly before it: %s ... opev run %s ...",
			 wrapped, command[0], wrapped);
	cli_hint("--as STAND_IN=EVENT: Any profiler, in place of an event that it opens");
	cli_hint("--script: A program that starts profilers");
	list_plugins(plugins);
}

static bool choose_route(struct route *route, struct arena *arena, const char *const *command)
{
	const struct plugin *const by_program =
		plugins_find_program(route->plugins, basename(command[0]));

	route->plugin = given.plugin ? plugins_find_name(route->plugins, given.plugin) : by_program;
	if (given.plugin && !route->plugin) {
		cli_error("there is no plugin named '%s'", given.plugin);
		list_plugins(route->plugins);
		return false;
	}
	route->is_script = given.is_script || (!by_program && known_is_script(command[0]));
	if (route->plugin || given.is_script)
		return true;

	const struct known_tool tool = known_find(arena, command[0]);

	/* Some profilers are scripts themselves. */
	route->is_script = tool.script || (route->is_script && !tool.stand_ins && !tool.plugin);
	if (!route->is_script && !given.pairs)
		refuse_program(route->plugins, &tool, command);
	return route->is_script || given.pairs;
}

/* Either side may hold a '=', but the stand-in only between slashes: cpu/event=0x3c/=EVENT. */
static const char *find_equals(const char *pair)
{
	bool is_in_terms = false;

	for (const char *c = pair; *c; c++) {
		is_in_terms ^= *c == '/';
		if (*c == '=' && !is_in_terms)
			return c > pair && c[1] ? c : NULL;
	}
	return NULL;
}

static int prepare(struct launch *launch, const struct route *route)
{
	struct opev_launch *const shared = &launch->shared;
	int result = 0;

	for (const char *const *pair = given.pairs; pair && *pair; pair++) {
		const char *const equals = find_equals(*pair);

		result |= stand_ins_add_named(
			shared, shared->format(shared, "%.*s", (int)(equals - *pair), *pair),
			equals + 1);
	}
	if (result < 0 || (route->plugin && route->plugin->table->adapt(shared) < 0))
		return -1;

	/* A preload reaches a script's children, and a script with edits only wraps a profiler. */
	const bool is_served = launch->has_plugin_preload || launch_is_edited(launch);

	if ((given.is_script || (route->is_script && !is_served)) &&
	    shims_add(shared, route->plugins, given.plugin ? route->plugin : NULL) < 0)
		return -1;
	return stand_ins_export(launch);
}

static int print_command(const struct launch *launch)
{
	launch_print(launch);
	if (launch->temp_dir)
		cli_warning("the command needs %s, which is left for you to remove",
			    launch->temp_dir);
	return EXIT_SUCCESS;
}

static int adapt_and_start(const struct route *route, const char *const *command)
{
	const struct opev_opts opts = cli_context_options();
	const struct opev_launch first = { .ctx = cli_open_context(),
					   .opts = &opts,
					   .plugin_path =
						   route->plugin ? route->plugin->path : NULL,
					   .program = basename(command[0]),
					   .argv = command,
					   .is_dry_run = given.is_dry_run,
					   .stand_in = stand_ins_add_code,
					   .preload = environment_preload };
	struct launch launch;
	int status = EXIT_FAILURE;

	if (!first.ctx)
		return EXIT_FAILURE;
	launch_start(&launch, &first);

	const int result = prepare(&launch, route);

	launch_finish(&launch);
	if (!launch.command.count)
		cli_error("the plugin left no command to run");
	if (result < 0 || !launch.command.count)
		launch_remove_files(&launch);
	else
		status = given.is_dry_run ? print_command(&launch) : start_program(&launch);
	launch_free(&launch);
	opev_ctx_free(first.ctx);
	return status;
}

int run_main(int argc, const char **argv)
{
	static const struct poptOption table[] = {
		{ "as", '\0', POPT_ARG_ARGV, &given.pairs, 0,
		  "give the program EVENT wherever it opens STAND_IN; may be repeated",
		  "STAND_IN=EVENT" },
		{ "script", '\0', POPT_ARG_NONE, &given.is_script, 0,
		  "serve the profilers that the program starts", NULL },
		{ "plugin", '\0', POPT_ARG_STRING, &given.plugin, 0,
		  "use this plugin, whatever the program is called", "NAME" },
		{ "dry-run", 'n', POPT_ARG_NONE, &given.is_dry_run, 0,
		  "print the adapted command instead of running it", NULL },
		CLI_COMMON_OPTIONS
	};
	const char *const *const operands = cli_parse(
		argc, argv, table, "[OPTION...] PROGRAM [ARG...]", POPT_CONTEXT_POSIXMEHARDER);
	struct arena arena = { 0 };
	size_t count = 0;

	if (!operands[0])
		return cli_usage_error("no program was given");
	for (const char *const *pair = given.pairs; pair && *pair; pair++)
		if (!find_equals(*pair))
			return cli_usage_error("--as takes STAND_IN=EVENT, not '%s'", *pair);
	while (operands[count])
		count++;

	const char **const command =
		cli_must(arena_copy(&arena, operands, (count + 1) * sizeof(*operands)));
	struct plugin *const plugins = plugins_load();
	struct route route = { .plugins = plugins };

	/* Otherwise the command would be adapted twice. */
	command[0] = shims_look_behind(&arena, command[0]);

	const int status = choose_route(&route, &arena, command) ? adapt_and_start(&route, command)
								 : EXIT_FAILURE;

	plugins_free(plugins);
	arena_release(&arena);
	return status;
}
