/* SPDX-License-Identifier: MIT */
/* The plugin for stock perf: opev's names in event options become specs that perf can read. */
#include "plugins/common/messages.h"
#include "plugins/perf/rewrite.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct scan {
	struct request request;
	bool has_events;
};

static bool names_events(const struct found_option *option)
{
	return option_is_either(option, "e", "event") || option_is(option, "expr") ||
	       option_is(option, "switch-output-event");
}

static void note_target(struct request *request, const struct found_option *option)
{
	static const struct {
		const char *letter, *word, *in_opev;
	} lists[] = { { "C", "cpu", "--cpu-list" },
		      { "p", "pid", "--process-list" },
		      { "t", "tid", "--thread-list" } };

	if (option_is_either(option, "a", "all-cpus") && !request->target.option)
		request->target.option = "--system-wide";
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++)
		if (option_is_either(option, lists[i].letter, lists[i].word))
			request->target.option = request->launch->format(
				request->launch, "%s=%s", lists[i].in_opev, option->value);
}

static int note_option(void *user, const struct found_option *option)
{
	struct scan *const scan = user;

	note_target(&scan->request, option);
	scan->has_events |= names_events(option);
	if (option_is(option, "all-user"))
		scan->request.forced_mode = "u";
	if (option_is(option, "all-kernel"))
		scan->request.forced_mode = "k";
	return 0;
}

static int rewrite_option(void *user, const struct found_option *option)
{
	const struct request *const request = user;

	if (request->use == EVENTS_NONE || !names_events(option))
		return 0;

	const char *const list = rewrite_list(request, option->value);

	if (!list)
		return -1;
	option_set_value(request->launch, option, list);
	return 0;
}

/* `perf script record` takes the name of one of perf's scripts, or goes straight to a command. */
static bool is_script_name(struct opev_launch *launch, const char *word)
{
	const char *const path = getenv("PATH");
	char *folders = launch->format(launch, "%s", path ? path : "");

	if (!word || *word == '-' || strchr(word, '/'))
		return false;
	while (folders)
		if (access(launch->format(launch, "%s/%s", strsep(&folders, ":"), word), X_OK) == 0)
			return false;
	return true;
}

/* Visits the options of perf and of each subcommand, up to the workload. */
static int walk(struct request *request, option_fn *visit, void *user)
{
	struct opev_launch *const launch = request->launch;
	const struct command *command = &perf_command;
	size_t index = 0;
	int result = 0;

	for (; command; command = command_child(command, launch->argv[index])) {
		request->use = command->use;
		request->perf_picks_guests |= command->picks_guests;
		index += command->takes_script && is_script_name(launch, launch->argv[index + 1]);
		result |= options_scan(launch, command->syntax, &index, visit, user);
	}
	request->target.workload = launch->argv + index;
	return result;
}

static int adapt(struct opev_launch *launch)
{
	struct scan scan = { .request.launch = launch };

	walk(&scan.request, note_option, &scan);
	if (scan.request.use == EVENTS_COUNTED && scan.request.forced_mode && !scan.has_events)
		say(launch, OPEV_WARNING,
		    "perf cannot count the clock among its default events in one mode: "
		    "it will show the total of all modes");
	return walk(&scan.request, rewrite_option, &scan.request);
}

/* Distributions install one perf for each kernel, as in perf_5.10. */
static const char *const programs[] = { "perf", "perf[-_.][0-9]*", NULL };

const struct opev_plugin opev_plugin_v1 = {
	.size = sizeof(struct opev_plugin),
	.name = "perf",
	.summary = "Linux perf, by rewriting its event options",
	.programs = programs,
	.adapt = adapt,
};
