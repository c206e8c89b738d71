/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_IMPORT_EVENTS_H
#define OPEV_TOOLS_IMPORT_EVENTS_H

#include "tools/import/definitions.h"
#include "tools/import/lists.h"

/* Defines a native event for each row with an EventName. */
void import_events(struct definitions *all, const struct list *list);

#endif
