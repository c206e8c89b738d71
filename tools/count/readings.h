/* SPDX-License-Identifier: MIT */
/* From the meters' histories to values. Nothing here calls the kernel. */
#ifndef OPEV_TOOLS_COUNT_READINGS_H
#define OPEV_TOOLS_COUNT_READINGS_H

#include "tools/count/source.h"

enum { ALL_PLACES = -1 };

/* The value of `term` since the last report, at one place or all, before any apportioning. */
struct opev_value readings_value(const struct source *source, const struct opev_term *term,
				 int place);

/* For how many nanoseconds its counters were enabled since the last report, on average. */
uint64_t readings_mean_enabled(const struct source *source, int place);

/* The change at one place since the last call: the meters' summed count, and the time enabled. */
struct opev_reading readings_take_slice(struct source *source, int place);

/* Starts the next interval. */
void readings_mark_reported(struct source *source);

#endif
