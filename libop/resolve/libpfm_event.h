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
/* Whether libpfm4 takes the event with just this mask. */
bool encode_libpfm_mask(struct resolver *resolver, const struct libpfm_event *event,
			const struct libpfm_mask *mask, struct libpfm_code *code);
/* EVENT:MASK:MASK..., for a native event from libpfm4. */
const char *libpfm_event_name(const struct native *native);
/* A table other than the core's own, loaded once. -ENOENT if libpfm4 has none of that name. */
int find_other_table(struct resolver *resolver, const char *name, struct libpfm_table **out);

#endif
