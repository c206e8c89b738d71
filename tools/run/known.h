/* SPDX-License-Identifier: MIT */
/* What the *.tools files say of programs that no plugin serves. opev-run(1) has their format. */
#ifndef OPEV_TOOLS_RUN_KNOWN_H
#define OPEV_TOOLS_RUN_KNOWN_H

#include "support/arena.h"

#include <stdbool.h>

/* A member that the line lacks is NULL. */
struct known_tool {
	const char *programs, *text;
	const char *stand_ins, *plugin, *script;
	const char *remark;
};

/* The line of the highest layer that is about `program`, or all zeros. Bad lines get a warning. */
struct known_tool known_find(struct arena *arena, const char *program);

/* Prints the options that suit the tool, as hints. Returns false if there are none. */
bool known_suggest(const struct known_tool *tool, const char *program);

/* Whether the program is a file of text. */
bool known_is_script(const char *program);

#endif
