/* SPDX-License-Identifier: MIT */
/* Adds the samples of a perf.data file to a profile. */
#ifndef OPEV_TOOLS_REPORT_COLLECT_H
#define OPEV_TOOLS_REPORT_COLLECT_H

#include "support/ids.h"
#include "tools/report/locate.h"

enum separation { SEPARATE_AS_RECORDED, SEPARATE_ALWAYS, SEPARATE_NEVER };

struct collect_options {
	bool wants_chains, wants_thread_names;
	enum separation hosts, cpus, processes, threads;
	struct ids only_cpus, only_processes, only_threads; /* an empty set allows all */
};

/* `fd` must be seekable. Warns of what is missing; on failure prints why and returns false. */
bool collect_file(struct profile *profile, int fd, const char *name,
		  const struct collect_options *options, const struct search_options *search);

#endif
