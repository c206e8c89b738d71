/* SPDX-License-Identifier: MIT */
/* From the counters' histories to values. Nothing here calls the kernel. */
#ifndef OPEV_COUNT_READINGS_H
#define OPEV_COUNT_READINGS_H

#include "count/groups.h"
#include "formula/formula.h"

enum { ALL_SITES = -1 };

/* The value of `planned` in this interval, at one site or all, before any apportioning. */
struct opev_value readings_value(const struct open_term *term, const struct opev_term *planned,
				 int site);

/* For how many nanoseconds its counters were enabled in this interval, on average. */
uint64_t readings_mean_enabled(const struct open_term *term, int site);

/* Since the opening, at one site: the counters' summed count, and the time enabled. */
struct opev_reading readings_total(const struct open_term *term, int site);

/* Starts the next interval. */
void readings_mark_reported(const struct open_term *term);

#endif
