/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_IMPORT_METRICS_H
#define OPEV_TOOLS_IMPORT_METRICS_H

#include "tools/import/definitions.h"
#include "tools/import/lists.h"

/* Which events a metric may use besides those of the lists and the kernel's generic ones. */
enum other_events {
	OTHER_EVENTS_NONE,
	OTHER_EVENTS_INSTALLED, /* those that the context's CPU has */
	OTHER_EVENTS_ANY,	/* there is nothing to check a name against */
};

/* Defines a formula for each row with a MetricName, and a set for each of their groups. */
void import_metrics(struct definitions *all, struct opev_ctx *ctx, enum other_events others,
		    const struct lists *lists);

#endif
