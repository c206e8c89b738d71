/* SPDX-License-Identifier: MIT */
/* Rewrites the value of one -e option. */
#ifndef OPEV_PLUGINS_PERF_REWRITE_H
#define OPEV_PLUGINS_PERF_REWRITE_H

#include "plugins/perf/commands.h"

struct request {
	struct opev_launch *launch;
	struct hint hint;
	const struct command *command;
	enum event_use use;
	const char *forced_mode; /* "u" for --all-user, "k" for --all-kernel; otherwise NULL */
	bool perf_picks_guests;
	bool reads_counts; /* perf's :S, with which a sample holds the counter's reading */
};

/* The list as perf should get it, which is `typed` itself if none of it is opev's. NULL once every
 * reason is reported. */
const char *rewrite_list(const struct request *request, const char *typed);

#endif
