/* SPDX-License-Identifier: MIT */
/* Rewrites the value of one -e option. */
#ifndef OPEV_PLUGINS_PERF_REWRITE_H
#define OPEV_PLUGINS_PERF_REWRITE_H

#include "plugins/perf/commands.h"

#include <opev-spec.h>

struct request {
	struct opev_launch *launch;
	struct hint hint;
	const struct command *command;
	enum event_use use;
	const char *forced_mode; /* "u" for --all-user, "k" for --all-kernel; otherwise NULL */
	const char **filter; /* gets the event's, for --filter; NULL where none can be passed on */
	bool perf_picks_guests;
	bool reads_counts; /* perf's :S, with which a sample holds the counter's reading */
};

/* The list as perf should get it, which is `typed` itself if none of it is opev's. NULL once every
 * reason is reported. */
const char *rewrite_list(const struct request *request, const char *typed);

/* Whether a member outside any group is an event with a filter. */
bool list_has_filter(struct opev_launch *launch, const struct opev_spec *list);

#endif
