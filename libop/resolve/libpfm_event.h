/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_LIBPFM_EVENT_H
#define OPEV_RESOLVE_LIBPFM_EVENT_H

#include "resolve/draft.h"
#include "resolve/words.h"

const struct libpfm_mask *find_libpfm_mask(const struct libpfm_event *event, struct span name);
/* Whether the draft's native event has a mask `word` that does not set the field of that name. */
bool is_other_libpfm_mask(struct resolver *resolver, const struct draft *draft, struct span word);
int resolve_libpfm_event(struct resolver *resolver, struct libpfm_event *event, struct words *words,
			 struct draft *draft);

#endif
