/* SPDX-License-Identifier: MIT */
/* The lists' metric groups, as sets of the metrics that were imported. */
#ifndef OPEV_TOOLS_IMPORT_SETS_H
#define OPEV_TOOLS_IMPORT_SETS_H

#include "tools/import/definitions.h"

/* Puts a metric in each of its groups. `sets` is an object, empty at first. */
void sets_add_member(json_t *sets, const struct definition *metric);

void sets_define(json_t *sets, struct definitions *all);

#endif
