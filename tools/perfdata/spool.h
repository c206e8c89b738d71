/* SPDX-License-Identifier: MIT */
/*
 * Where the registers and stacks of samples wait to be unwound. It is a file with no name, which
 * passes from opev record to opev-unwind. Little of a stack changes between two samples of a
 * thread, so only the blocks that did are written.
 */
#ifndef OPEV_TOOLS_PERFDATA_SPOOL_H
#define OPEV_TOOLS_PERFDATA_SPOOL_H

#include "tools/perfdata/perf_file.h"

/* The largest copy of a stack that it takes. */
enum { SPOOL_STACK_BYTES = 16384 };

/* Takes over the descriptor. A spool is either written or read. */
struct spool *spool_new(int fd, bool is_read);
void spool_free(struct spool *spool);

/* For the sample at `position` in the profile. Returns the new blocks, until the next call. */
struct cursor spool_put(struct spool *spool, uint64_t position, const struct perf_sample *sample);
/* Returns the descriptor, at the file's start, or the error of a write that failed. */
int spool_rewind(struct spool *spool);

/* Gives the sample its registers and stack, if the next that were put are for `position`. */
void spool_get(struct spool *spool, uint64_t position, struct perf_sample *sample);

#endif
