/* SPDX-License-Identifier: MIT */
/* A plan's events, with the formulas that they use expanded. */
#ifndef OPEV_RESOLVE_EVENT_H
#define OPEV_RESOLVE_EVENT_H

#include "resolve/cores.h"

int plan_add_event(struct resolver *resolver, const char *name, const char *name_without_count,
		   const struct subject *subject);

#endif
