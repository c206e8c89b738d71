/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_COUNT_OPTIONS_H
#define OPEV_TOOLS_COUNT_OPTIONS_H

#include "tools/common/target.h"

#include <stdint.h>

enum format { FORMAT_TABLE, FORMAT_BRIEF, FORMAT_JSON, FORMAT_CSV, FORMAT_OPENMETRICS };

struct options {
	const char *const *event_lists; /* NULL for the default set */
	const char *const *command;	/* NULL if there is none */
	struct target target;
	enum format format;
	char *output_file;
	uint64_t interval_ns, interval_limit; /* 0 if not given */
	uint64_t delay_ns, repeat;	      /* likewise */
	bool regions, separate, keep_going, exact, no_multiplex, dry_run, verbose;
};

/* Returns 0, or an exit status once the reason is printed. Free `options` either way. */
int options_parse(int argc, const char **argv, struct options *options);
/* The enum opev_meter_flag bits that they ask for. */
unsigned options_meter_flags(const struct options *options);
void options_free(struct options *options);

#endif
