/* SPDX-License-Identifier: MIT */
/* Where libpfm4 and a vendor's list both know a mask, the list's code is the right one. */
#ifndef OPEV_RESOLVE_VENDOR_H
#define OPEV_RESOLVE_VENDOR_H

#include "resolve/draft.h"

/*
 * For a draft that libpfm4 has just encoded, gives the shipped definition that corrects it, or
 * NULL. If a disputed mask is mixed with others, no definition can, and there is a warning.
 */
int find_correction(struct resolver *resolver, const struct draft *draft, const struct def **out);

#endif
