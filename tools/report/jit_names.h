/* SPDX-License-Identifier: MIT */
/*
 * Names for the code that processes generated: those kept in the profile, or else their own
 * files.
 */
#ifndef OPEV_TOOLS_REPORT_JIT_NAMES_H
#define OPEV_TOOLS_REPORT_JIT_NAMES_H

#include "support/arena.h"
#include "tools/report/history.h"

struct jit_names {
	struct profile *profile;
	const struct perf_file *file;
	const struct task_history *history;
	const char *root;
	struct pool processes;
	struct arena texts;
	char *kept; /* the profile's section */
	bool has_read_kept;
};

/* Nothing is read until a sample needs it. `root` may be NULL. */
struct jit_names jit_names_new(struct profile *profile, const struct perf_file *file,
			       const struct task_history *history, const char *root);
/* Warns of addresses that had several names, and frees the rest. */
void jit_names_finish(struct jit_names *names);

/* An image for the one function at that address of `region` when the sample was taken, or NULL. */
struct image *jit_names_find(struct jit_names *names, const struct sample *sample,
			     const struct image *region, uint64_t address);

#endif
