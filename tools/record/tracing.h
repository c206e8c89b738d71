/* SPDX-License-Identifier: MIT */
/* The layouts of tracepoints' fields, without which perf refuses a file that has any. */
#ifndef OPEV_TOOLS_RECORD_TRACING_H
#define OPEV_TOOLS_RECORD_TRACING_H

#include "tools/record/recording.h"

/* How many different tracepoints are sampled. */
size_t tracing_count(const struct streams *streams);
/* The contents of PERFDATA_FEATURE_TRACING_DATA, for a struct recording. */
feature_fn tracing_write;

#endif
