/* SPDX-License-Identifier: MIT */
/* The plugin for stock perf: opev's names in event options become specs that perf can read. */
#include "plugins/common/messages.h"
#include "plugins/common/specs.h"
#include "plugins/perf/rewrite.h"
#include "support/program.h"

struct scan {
	struct request request;
	bool has_events, has_own_filter;
	size_t record_options; /* where perf record's options may be put, or 0 */
	bool has_separator;    /* a "--" comes before that */
};

static bool names_events(const struct found_option *option)
{
	return option_is_either(option, "e", "event") || option_is(option, "expr") ||
	       option_is(option, "switch-output-event");
}

static bool is_letter(const struct found_option *option, const char *letter)
{
	return letter && option_is(option, letter);
}

static int note_option(void *user, const struct found_option *option)
{
	struct scan *const scan = user;
	const struct command *const command = scan->request.command;

	if (scan->request.use != EVENTS_NONE)
		hint_note_option(&scan->request.hint, option, equivalents_for(scan->request.use));
	scan->has_own_filter |= option_is(option, "filter");
	scan->has_events |= names_events(option);
	if (option_is(option, "all-user") || is_letter(option, command->user_letter))
		scan->request.forced_mode = "u";
	if (option_is(option, "all-kernel") || is_letter(option, command->kernel_letter))
		scan->request.forced_mode = "k";
	return 0;
}

/* To perf mem and perf c2c, -e picks from a list of their own. After "--" it is perf record's. */
static void move_to_record(struct scan *scan, const struct found_option *option, const char *list)
{
	struct opev_launch *const launch = scan->request.launch;

	option_drop(launch, option);
	if (!scan->has_separator)
		launch->insert_arg(launch, scan->record_options, "--");
	scan->has_separator = true;
	launch->insert_arg(launch, scan->record_options, "-e");
	launch->insert_arg(launch, scan->record_options, list);
	say(launch, OPEV_NOTE, "perf will record %s beside its own memory events", option->value);
}

/* perf's --filter goes for all events of the -e before it, so each gets an -e of its own. */
static int rewrite_apart(const struct scan *scan, const struct found_option *option,
			 const struct opev_spec *list)
{
	struct opev_launch *const launch = scan->request.launch;
	struct request request = scan->request;

	if (scan->has_own_filter)
		return say(launch, OPEV_ERROR,
			   "%s has a filter, which cannot be mixed with perf's --filter",
			   option->value);
	for (const struct opev_spec *const *member = list->members; *member; member++) {
		const char *filter = NULL;

		request.filter = &filter;

		const char *const text = rewrite_list(&request, (*member)->text);

		if (!text)
			return -1;
		if (member == list->members) {
			option_set_value(launch, option, text);
		} else {
			launch->insert_arg(launch, option->index + 1, "-e");
			launch->insert_arg(launch, option->index + 1, text);
		}
		if (filter)
			launch->insert_arg(launch, option->index + 1,
					   launch->format(launch, "--filter=%s", filter));
	}
	return 0;
}

static int rewrite_option(void *user, const struct found_option *option)
{
	struct scan *const scan = user;
	const struct request *const request = &scan->request;

	if (request->use == EVENTS_NONE || !names_events(option))
		return 0;

	const char *const plain =
		spec_without_sets(request->launch, request->launch->ctx, option->value);

	if (!plain)
		return -1;
	if (option_is_either(option, "e", "event") && request->use != EVENTS_TRACED &&
	    !request->command->picks_memory_events) {
		struct opev_spec *const typed =
			spec_list(request->launch, plain, OPEV_PARSE_SKIP_BLANKS);
		const bool has_filter = list_has_filter(request->launch, typed);
		const int result = has_filter ? rewrite_apart(scan, option, typed) : 0;

		opev_spec_free(typed);
		if (has_filter)
			return result;
	}

	const char *const list = rewrite_list(request, plain);

	if (!list)
		return -1;
	if (request->command->picks_memory_events && list != option->value)
		move_to_record(scan, option, list);
	else
		option_set_value(request->launch, option, list);
	return 0;
}

/* `perf script record` takes the name of one of perf's scripts, or goes straight to a command. */
static bool is_script_name(const char *word)
{
	if (!word || *word == '-' || strchr(word, '/'))
		return false;

	struct program_search search = program_search(word);

	return !program_next(&search);
}

/* Visits the options of perf and of each subcommand, up to the workload. */
static int walk(struct scan *scan, option_fn *visit)
{
	struct request *const request = &scan->request;
	struct opev_launch *const launch = request->launch;
	const struct command *command = &perf_command;
	size_t index = 0;
	int result = 0;

	for (; command; command = command_child(command, launch->argv[index])) {
		request->command = command;
		request->use = command->use;
		request->perf_picks_guests |= command->picks_guests;
		index += command->takes_script && is_script_name(launch->argv[index + 1]);
		result |= options_scan(launch, command->syntax, &index, visit, scan);
	}
	if (request->command->picks_memory_events) {
		scan->record_options = index;
		scan->has_separator = strcmp(launch->argv[index - 1], "--") == 0;
		request->command = &record_command;
		index--;
		result |= options_scan(launch, record_command.syntax, &index, visit, scan);
	}
	request->hint.workload = launch->argv + index;
	return result;
}

static int adapt(struct opev_launch *launch)
{
	struct scan scan = { .request = { .launch = launch, .hint.launch = launch } };

	walk(&scan, note_option);
	if (scan.request.use == EVENTS_COUNTED && scan.request.forced_mode && !scan.has_events)
		say(launch, OPEV_WARNING,
		    "perf cannot count the clock among its default events in one mode: "
		    "it will show the total of all modes");
	return walk(&scan, rewrite_option);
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
