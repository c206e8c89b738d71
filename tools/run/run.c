/* SPDX-License-Identifier: MIT */
#include "tools/run/run.h"

#include "tools/commands.h"
#include "tools/common/signals.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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

static int choose_route(struct route *route, struct opev_ctx *ctx, const char *const *command)
{
	const struct plugin *const by_program =
		plugins_find_program(route->plugins, basename(command[0]));

	route->plugin = given.plugin ? plugins_find_name(route->plugins, given.plugin) : by_program;
	if (given.plugin && !route->plugin) {
		cli_error("there is no plugin named '%s'", given.plugin);
		list_plugins(route->plugins);
		return -ENOENT;
	}
	route->is_script = given.is_script || (!by_program && known_is_script(command[0]));
	if (route->plugin || given.is_script)
		return 0;

	const struct known_tool tool = known_find(ctx, command[0]);

	/* Some profilers are scripts themselves. */
	route->is_script = tool.script || (route->is_script && !tool.stand_ins && !tool.plugin);
	if (route->is_script || given.pairs)
		return 0;
	refuse_program(route->plugins, &tool, command);
	return -ENOENT;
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

		result |= stand_ins_add_named(shared, text_of("%.*s", (int)(equals - *pair), *pair),
					      equals + 1);
	}
	if (result < 0 || (route->plugin && route->plugin->table->adapt(shared) < 0))
		return -EINVAL;

	/* A preload reaches a script's children, and a script with edits only wraps a profiler. */
	const bool is_served = launch->has_plugin_preload || launch_is_edited(launch);

	if ((given.is_script || (route->is_script && !is_served)) &&
	    shims_add(shared, route->plugins, given.plugin ? route->plugin : NULL) < 0)
		return -EINVAL;
	return stand_ins_export(launch);
}

static int become_program(const struct launch *launch, char *const *command)
{
	for (size_t i = 0; i < launch->variables.count; i++)
		if (putenv(launch->variables.items[i]) != 0)
			cli_must(NULL);
	execvp(command[0], command);
	return print_errno("run", command[0]) == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* Any signal may be meant for the program. Those of job control must stop opev too. */
static void hold_signals(sigset_t *held)
{
	signals_catch();
	sigfillset(held);
	sigdelset(held, SIGTSTP);
	sigdelset(held, SIGTTIN);
	sigdelset(held, SIGTTOU);
	sigprocmask(SIG_BLOCK, held, NULL);
}

/* The terminal signals the whole job. */
static bool has_reached_program(const siginfo_t *info)
{
	return info->si_code == SI_KERNEL &&
	       (info->si_signo == SIGINT || info->si_signo == SIGQUIT ||
		info->si_signo == SIGWINCH);
}

static int pass_signals_until_end(pid_t child, const sigset_t *held)
{
	int status = 0;
	siginfo_t info;

	while (waitpid(child, &status, WNOHANG) == 0)
		if (sigwaitinfo(held, &info) > 0 && info.si_signo != SIGCHLD &&
		    !has_reached_program(&info))
			kill(child, info.si_signo);
	return status;
}

static void die_of(int number)
{
	sigset_t only;

	/* The program's core dump is the one worth keeping. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
}

/*
 * Becomes the program or, if there are files to remove afterwards, stands in for it: signals are
 * passed on, and opev ends as the program did, or fails if a stand-in went unused.
 */
static int start_program(const struct launch *launch, char *const *command)
{
	sigset_t held;

	if (!launch->temp_dir)
		return become_program(launch, command);
	hold_signals(&held);

	const pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		signals_restore();
		_exit(become_program(launch, command));
	}
	if (child < 0) {
		print_errno("start", command[0]);
		launch_remove_files(launch);
		return EXIT_CANNOT_RUN;
	}

	const int status = pass_signals_until_end(child, &held);
	const bool all_stood_in = stand_ins_report(launch) == 0;

	launch_remove_files(launch);
	if (!WIFSIGNALED(status))
		return WEXITSTATUS(status) || all_stood_in ? WEXITSTATUS(status) : EXIT_FAILURE;
	die_of(WTERMSIG(status));
	return EXIT_SIGNAL_BASE + WTERMSIG(status);
}

static int adapt_and_start(struct opev_ctx *ctx, const struct route *route,
			   const char *const *typed)
{
	const struct opev_opts opts = cli_context_options();
	struct launch launch = { .shared = { .ctx = ctx,
					     .opts = &opts,
					     .plugin_path =
						     route->plugin ? route->plugin->path : NULL,
					     .program = basename(typed[0]),
					     .argv = typed,
					     .is_dry_run = given.is_dry_run } };

	launch_start(&launch);

	const int result = prepare(&launch, route);
	char *const *const command = launch_command(&launch);

	if (!*command)
		cli_error("the plugin left no command to run");
	if (result < 0 || !*command) {
		launch_remove_files(&launch);
		return EXIT_FAILURE;
	}
	if (!given.is_dry_run)
		return start_program(&launch, command);
	launch_print(&launch, command);
	if (launch.temp_dir)
		cli_warning("the command needs %s, which is left for you to remove",
			    launch.temp_dir);
	return EXIT_SUCCESS;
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
	size_t count = 0;

	if (!operands[0])
		return cli_usage_error("no program was given");
	for (const char *const *pair = given.pairs; pair && *pair; pair++)
		if (!find_equals(*pair))
			return cli_usage_error("--as takes STAND_IN=EVENT, not '%s'", *pair);
	while (operands[count])
		count++;

	const char **const command =
		arena_copy(&cli_arena, operands, (count + 1) * sizeof(*operands));
	struct route route = { .plugins = plugins_load() };
	struct opev_ctx *const ctx = cli_open_context();

	/* Otherwise the command would be adapted twice. */
	command[0] = shims_look_behind(command[0]);

	const int status = ctx && choose_route(&route, ctx, command) == 0
				   ? adapt_and_start(ctx, &route, command)
				   : EXIT_FAILURE;

	opev_ctx_free(ctx);
	return status;
}
