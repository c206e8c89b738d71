/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_FIELDS_H
#define OPEV_RESOLVE_FIELDS_H

#include "resolve/draft.h"

/* Sets a field as part of a native event, to which no rule applies. */
int put_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
	      struct draft *draft);
int put_fields(struct resolver *resolver, struct settings settings, struct draft *draft);
/* Sets a field on top of an event, under the PMU's rules. */
int set_field(struct resolver *resolver, struct span name, uint64_t value, struct place place,
	      struct draft *draft);
/* Applies the rules that set one field because another was set. */
int settle_fields(struct resolver *resolver, struct draft *draft);

#endif
