/* SPDX-License-Identifier: MIT */
/* The report for people, in the shape of ocount's. */
#ifndef OPEV_TOOLS_COUNT_TABLE_H
#define OPEV_TOOLS_COUNT_TABLE_H

#include "tools/count/rows.h"

#include <stdio.h>

void table_print(FILE *out, const struct options *options, const struct rows *rows);

/* Ends a line with the seconds since the epoch, with as many decimals as the interval needs. */
void table_print_clock(FILE *out, uint64_t interval_ns);

/* The share of time counted. At two decimals it is 100 only if nothing was scaled. */
double table_percent(const struct opev_value *value);

#endif
