/* SPDX-License-Identifier: MIT */
/* count --regions. The meter is open on opev itself, and only lends its counters' settings. */
#ifndef OPEV_TOOLS_COUNT_REGIONS_H
#define OPEV_TOOLS_COUNT_REGIONS_H

#include "tools/count/rows.h"

/* For commands that are started from now on. NULL once the reason is printed. */
struct opev_collector *regions_collect(struct opev_meter *meter);

/* Adds each region's rows, for the calls that have ended since the last time. */
void regions_add_rows(struct rows *rows, const struct requests *requests,
		      const struct opev_meter *meter, struct opev_collector *collector);

/* After the last rows: tells of marks that found no partner, or were left out. */
void regions_warn(struct opev_collector *collector, const char *command);

#endif
