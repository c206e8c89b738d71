/* SPDX-License-Identifier: MIT */
/* From a term's readings to its value. */
#ifndef OPEV_COUNT_SCALING_H
#define OPEV_COUNT_SCALING_H

#include "formula/formula.h"

/*
 * The sum of the counts, scaled for the time that they missed. If `joined`, the kinds of core share
 * one time enabled; otherwise each reading has its own.
 */
struct opev_value value_of_readings(const struct opev_term *term,
				    const struct opev_reading *readings, bool joined);

/* Applies the term's scale. */
struct opev_value value_in_unit(const struct opev_term *term, struct opev_value count);

#endif
