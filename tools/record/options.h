/* SPDX-License-Identifier: MIT */
/* The command line of opev record. */
#ifndef OPEV_TOOLS_RECORD_OPTIONS_H
#define OPEV_TOOLS_RECORD_OPTIONS_H

#include "tools/common/target.h"

#include <stdint.h>

struct record_options {
	const char *const *event_lists; /* NULL: the default event */
	const char *const *command; /* with another target, it only sets how long; may be NULL */
	struct target target;
	uint64_t frequency;	 /* 0 if none was given */
	size_t ring_bytes;	 /* likewise */
	uint32_t stack_bytes;	 /* copied with each sample, for DWARF; otherwise 0 */
	uint64_t cache_bytes;	 /* the limit for kept binaries */
	const char *session_dir; /* exactly one of these two is set */
	const char *output_file;
	char *vmlinux; /* an absolute path, to be freed; or NULL */
	bool unwinds;  /* those copies, when recording ends */
	bool append, call_graph, separate_cpu, separate_thread, quiet, verbose;
};

/* Returns 0, or an exit status once the reason is printed. */
int record_options_parse(int argc, const char **argv, struct record_options *options);
/* As -g does, unless a way has been chosen. */
void record_options_take_stacks(struct record_options *options);

#endif
