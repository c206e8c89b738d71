/* SPDX-License-Identifier: MIT */
/* The plugin for stock perf: opev's names in event options become specs that perf can read. */
#include "plugins/perf/perf.h"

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
		hint_note_option(option, equivalents_for(scan->request.use));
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
	option_drop(option);
	if (!scan->has_separator)
		launch->insert_arg(launch, scan->record_options, "--");
	scan->has_separator = true;
	launch->insert_arg(launch, scan->record_options, "-e");
	launch->insert_arg(launch, scan->record_options, list);
	say(OPEV_NOTE, "perf will record %s beside its own memory events", option->value);
}

/* perf's --filter goes for all events of the -e before it, so each gets an -e of its own. */
static int pass_apart(const struct scan *scan, const struct found_option *option,
		      const struct rewritten *list)
{
	if (scan->has_own_filter)
		return say(OPEV_ERROR,
			   "%s has a filter, which cannot be mixed with perf's --filter",
			   option->value);
	option_set_value(option, list->specs.items[0].text);
	for (size_t i = 0; i < list->specs.count; i++) {
		if (i > 0) {
			launch->insert_arg(launch, option->index + 1, "-e");
			launch->insert_arg(launch, option->index + 1, list->specs.items[i].text);
		}
		if (list->specs.items[i].filter)
			launch->insert_arg(launch, option->index + 1,
					   text_of("--filter=%s", list->specs.items[i].filter));
	}
	return 0;
}

static int rewrite_option(void *user, const struct found_option *option)
{
	struct scan *const scan = user;
	struct request *const request = &scan->request;
	struct rewritten list = { 0 };

	if (request->use == EVENTS_NONE || !names_events(option))
		return 0;
	request->takes_filters = option_is_either(option, "e", "event") &&
				 request->use != EVENTS_TRACED &&
				 !request->command->picks_memory_events;

	const char *text = spec_without_sets(launch->ctx, option->value);

	if (!text || rewrite_list(request, text, &list) < 0)
		return -EINVAL;
	if (list.has_filter)
		return pass_apart(scan, option, &list);
	if (list.is_changed)
		text = specs_join(&list.specs);
	if (request->command->picks_memory_events && text != option->value)
		move_to_record(scan, option, text);
	else
		option_set_value(option, text);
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
	const struct command *command = &perf_command;
	size_t index = 0;
	int result = 0;

	for (; command; command = command_child(command, launch->argv[index])) {
		request->command = command;
		request->use = command->use;
		request->perf_picks_guests |= command->picks_guests;
		index += command->takes_script && is_script_name(launch->argv[index + 1]);
		result |= options_scan(command->syntax, &index, visit, scan);
	}
	if (request->command->picks_memory_events) {
		scan->record_options = index;
		scan->has_separator = strcmp(launch->argv[index - 1], "--") == 0;
		request->command = &record_command;
		index--;
		result |= options_scan(record_command.syntax, &index, visit, scan);
	}
	return result;
}

static int adapt(struct opev_launch *given)
{
	struct scan scan = { 0 };

	plugin_start(given);
	walk(&scan, note_option);
	if (scan.request.use == EVENTS_COUNTED && scan.request.forced_mode && !scan.has_events)
		say(OPEV_WARNING,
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
