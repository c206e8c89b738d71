/* SPDX-License-Identifier: MIT */
#include "plugins/common/messages.h"

#include <stdlib.h>

int say_text(struct opev_launch *launch, enum opev_severity severity, const char *message)
{
	const struct opev_diag diag = { .message = message, .severity = severity };

	launch->report(launch, &diag);
	return severity == OPEV_ERROR ? -1 : 0;
}

int say_library_error(struct opev_launch *launch)
{
	launch->report(launch, opev_ctx_error(launch->ctx));
	return -1;
}

void say_plan_warnings(struct opev_launch *launch, const struct opev_plan *plan)
{
	const struct opev_diag *warning;

	for (size_t i = 0; (warning = opev_plan_warning(plan, i)); i++)
		launch->report(launch, warning);
}

void say_count_command(struct opev_launch *launch, const char *spec, const struct target *target)
{
	/* The workload is a tail of argv, less at least the program. */
	const char **const words = calloc(launch->argc + 1, sizeof(*words));
	size_t count = 0;

	if (!words)
		return;
	if (target->option)
		words[count++] = target->option;
	for (const char *const *word = target->workload; *word; word++)
		words[count++] = *word;
	launch->suggest_count(launch, spec, words);
	free(words);
}

int check_is_for_this_cpu(struct opev_launch *launch, const char *spec,
			  const struct opev_counter *counter)
{
	if (!(opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN))
		return 0;
	return say(launch, launch->is_dry_run ? OPEV_WARNING : OPEV_ERROR,
		   "%s is encoded for another CPU, and would count something else on this one",
		   spec);
}
