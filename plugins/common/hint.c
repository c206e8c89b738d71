/* SPDX-License-Identifier: MIT */
#include "plugins/common/hint.h"

#include "plugins/common/messages.h"
#include "support/text.h"

#include <stdlib.h>

void hint_note_option(struct hint *hint, const struct found_option *option,
		      const struct equivalent *equivalents)
{
	struct opev_launch *const launch = hint->launch;
	const bool is_unlisted = option_is(option, UNLISTED_OPTION);

	for (size_t i = 0; equivalents[i].letter; i++) {
		const char *const in_opev = equivalents[i].in_opev;

		if (!option_is_either(option, equivalents[i].letter, equivalents[i].word))
			continue;
		if (*in_opev)
			hint->options[i] = launch->format(
				launch, "%s%s", in_opev, strchr(in_opev, '=') ? option->value : "");
		return;
	}
	hint->lost = launch->format(launch, "%s %s%s", hint->lost ? hint->lost : "",
				    is_unlisted	      ? ""
				    : option->name[1] ? "--"
						      : "-",
				    is_unlisted ? option->value : option->name);
}

static bool has_option(const struct hint *hint, const char *patterns)
{
	for (size_t i = 0; i < MAX_EQUIVALENTS; i++)
		if (hint->options[i] && patterns_match(patterns, hint->options[i]))
			return true;
	return false;
}

/* opev count takes only one of each pair. To perf too, a narrower target overrides -a. */
static bool is_overridden(const struct hint *hint, const char *option)
{
	if (strcmp(option, "--system-wide") == 0)
		return has_option(hint, "--*-list=*,--cgroup=*");
	return patterns_match("--repeat=*", option) && has_option(hint, "--time-interval=*");
}

void hint_say(const struct hint *hint, const char *spec)
{
	struct opev_launch *const launch = hint->launch;
	/* The workload is a tail of argv, less at least the program. */
	const char **const words = calloc(MAX_EQUIVALENTS + launch->argc, sizeof(*words));
	size_t count = 0;

	if (!words)
		return;
	for (size_t i = 0; i < MAX_EQUIVALENTS; i++)
		if (hint->options[i] && !is_overridden(hint, hint->options[i]))
			words[count++] = hint->options[i];
	for (const char *const *word = hint->workload; *word; word++)
		words[count++] = *word;
	launch->suggest_count(launch, spec, words);
	free(words);
	if (has_option(hint, "--repeat=*") && has_option(hint, "--time-interval=*"))
		say(launch, OPEV_NOTE, "opev count cannot repeat in intervals, so -r is left out");
	if (hint->lost)
		say(launch, OPEV_NOTE, "opev count has no equivalent of%s", hint->lost);
}
