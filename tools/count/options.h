/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_COUNT_OPTIONS_H
#define OPEV_TOOLS_COUNT_OPTIONS_H

#include "tools/common/target.h"

#include <stdint.h>

enum format {
	FORMAT_TABLE,
	FORMAT_OCOUNT,
	FORMAT_BRIEF,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_OPENMETRICS
};

struct count_options {
	const char *const *event_lists; /* NULL for the default set */
	const char *const *command;	/* NULL if there is none */
	struct target target;
	unsigned meter_flags;
	enum format format;
	const char *output_file;
	uint64_t interval_ns, interval_limit; /* 0 if not given */
	uint64_t delay_ns, repeats;	      /* likewise */
	int regions, separate, histogram, keep_going, no_multiplex, dry_run, verbose;
};

static inline bool can_run_again(const struct count_options *options)
{
	return options->command && !options->interval_ns;
}

/* Returns 0, or an exit status once the reason is printed. */
int count_options_parse(int argc, const char **argv, struct count_options *options);

#endif
