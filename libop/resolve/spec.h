/* SPDX-License-Identifier: MIT */
/* The outer syntax of specs: lists, groups and OProfile's COUNT. */
#ifndef OPEV_RESOLVE_SPEC_H
#define OPEV_RESOLVE_SPEC_H

#include "support/text.h"

/* The offset of the first of `stops` that is not in single quotes; text.length if none is. */
size_t spec_find(struct span text, const char *stops);

/* Cuts the first ":NUMBER" out of a spec for sampling. Returns false if there is none. */
bool spec_cut_period(char *spec, uint64_t *period);

#endif
