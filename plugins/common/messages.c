/* SPDX-License-Identifier: MIT */
#include "plugins/common/messages.h"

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

int check_is_for_this_cpu(struct opev_launch *launch, const char *spec,
			  const struct opev_counter *counter)
{
	if (!(opev_counter_flags(counter) & OPEV_COUNTER_FOREIGN))
		return 0;
	return say(launch, launch->is_dry_run ? OPEV_WARNING : OPEV_ERROR,
		   "%s is encoded for another CPU, and would count something else on this one",
		   spec);
}
