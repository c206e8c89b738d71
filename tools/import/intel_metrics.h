/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_IMPORT_INTEL_METRICS_H
#define OPEV_TOOLS_IMPORT_INTEL_METRICS_H

#include <jansson.h>

/* One of Intel's files of metrics or of retire latencies as new rows; NULL for any other file. */
json_t *intel_metric_rows(json_t *top);

#endif
