/* SPDX-License-Identifier: MIT */
/* The layouts of tracepoints' fields, without which perf refuses a file that has any. */
#ifndef OPEV_TOOLS_RECORD_TRACING_H
#define OPEV_TOOLS_RECORD_TRACING_H

#include "tools/perfdata/writer.h"
#include "tools/record/streams.h"

bool tracing_is_needed(const struct streams *streams);
/* The contents of PERFDATA_FEATURE_TRACING_DATA. */
void tracing_write(struct writer *writer, struct opev_ctx *ctx, const struct streams *streams);

#endif
