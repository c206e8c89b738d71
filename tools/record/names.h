/* SPDX-License-Identifier: MIT */
/* What the events of a profile are called. */
#ifndef OPEV_TOOLS_RECORD_NAMES_H
#define OPEV_TOOLS_RECORD_NAMES_H

#include "tools/record/streams.h"

/* Takes the COUNT out of each name, unless another event would then have the same one. */
void names_drop_counts(struct streams *streams);

#endif
