/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_IMPORT_METRICS_H
#define OPEV_TOOLS_IMPORT_METRICS_H

#include "tools/import/definitions.h"
#include "tools/import/lists.h"

/* Defines a formula for each row with a MetricName. The events must have been imported. */
void import_metrics(struct definitions *all, struct opev_ctx *ctx, const struct lists *lists);

#endif
