/* SPDX-License-Identifier: MIT */
#ifndef OPEV_PLUGINS_COMMON_MESSAGES_H
#define OPEV_PLUGINS_COMMON_MESSAGES_H

#include "support/macros.h"
#include <opev-plugin.h>

/* say(launch, severity, FORMAT, ...) returns -1 for an error, and otherwise 0. */
#define say(launch, severity, ...) say_text(launch, severity, (launch)->format(launch, __VA_ARGS__))
int say_text(struct opev_launch *launch, enum opev_severity severity, const char *message);

/* Reports why the last call on the context failed. Returns -1. */
int say_library_error(struct opev_launch *launch);
void say_plan_warnings(struct opev_launch *launch, const struct opev_plan *plan);

/* Refuses another CPU's code, unless the command is only printed. Returns 0 or -1. */
int check_is_for_this_cpu(struct opev_launch *launch, const char *spec,
			  const struct opev_counter *counter);

#endif
