/* SPDX-License-Identifier: MIT */
/* What may follow a name, in OProfile's, libpfm4's and perf's spellings. */
#ifndef OPEV_RESOLVE_MODIFIERS_H
#define OPEV_RESOLVE_MODIFIERS_H

#include "resolve/draft.h"
#include "resolve/words.h"

/* Applies the words that no mask has taken. */
int apply_modifiers(struct resolver *resolver, struct words *words, struct draft *draft);
/* Applies all the words of a tail. */
int apply_tail(struct resolver *resolver, struct span tail, struct draft *draft);

#endif
