/* SPDX-License-Identifier: MIT */
/* The kernel's side of the streams: their counters and rings. */
#ifndef OPEV_TOOLS_RECORD_COUNTERS_H
#define OPEV_TOOLS_RECORD_COUNTERS_H

#include "tools/record/streams.h"

struct open_failure {
	struct refusal refusal;
	const char *name; /* of the event, lent by its stream */
};

/* Leaves out of the attrs what this kernel is too old for. */
void counters_fit_kernel(struct streams *streams);

/*
 * Opens every stream, switched off, on each of `threads`, where -1 is every task. An event that
 * may not see kernel mode is renamed and kept to user mode, and `user_only` is then given the
 * cause. A failure has a cause.
 */
struct open_failure counters_open(struct streams *streams, const struct opev_ctx *ctx,
				  const struct ids *threads, struct refusal *user_only);
void counters_close(struct streams *streams);

/* With `bytes` 0, as large as is useful and allowed. False once the reason is printed. */
bool counters_map_rings(struct streams *streams, size_t bytes);

void counters_start_tracking(const struct streams *streams);
void counters_start_sampling(struct streams *streams);
void counters_stop(struct streams *streams);

/* Returns when a ring is half full, `other_fd` is readable, or the time is up. */
void counters_wait(struct streams *streams, int other_fd, int timeout_ms);

/* Completes each stream's totals, after the last drain. */
void counters_read_totals(struct streams *streams);

void counters_describe(const struct streams *streams);

#endif
