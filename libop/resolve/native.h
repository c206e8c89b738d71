/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_NATIVE_H
#define OPEV_RESOLVE_NATIVE_H

#include "resolve/draft.h"
#include "resolve/match.h"
#include "resolve/words.h"

/* The bits of anything but a pseudo event or a formula. Takes its masks among `words`. */
int resolve_native(struct resolver *resolver, const struct match *match, struct words *words,
		   struct draft *draft);

#endif
