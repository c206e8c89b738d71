/* SPDX-License-Identifier: MIT */
/* The `opev count` command that measures what a profiler was asked to. */
#ifndef OPEV_PLUGINS_COMMON_HINT_H
#define OPEV_PLUGINS_COMMON_HINT_H

#include "plugins/common/options.h"

enum { MAX_EQUIVALENTS = 24 };

/* A profiler's option. A list of them has at most MAX_EQUIVALENTS, and ends with zeros. */
struct equivalent {
	const char *letter, *word;
	const char *in_opev; /* ends in '=' if it takes the value; "" if it needs no equivalent */
};

struct hint {
	struct opev_launch *launch;
	const char *options[MAX_EQUIVALENTS]; /* each at the index of its equivalent, or NULL */
	const char *lost;	     /* those that have none, each after a blank, or NULL */
	const char *const *workload; /* NULL-terminated */
};

void hint_note_option(struct hint *hint, const struct found_option *option,
		      const struct equivalent *equivalents);

/* Follows a report with the command for `spec`. */
void hint_say(const struct hint *hint, const char *spec);

#endif
