/* SPDX-License-Identifier: MIT */
/* What processes did before recording began, as far as /proc tells. */
#ifndef OPEV_TOOLS_RECORD_PROCESSES_H
#define OPEV_TOOLS_RECORD_PROCESSES_H

#include "tools/record/recording.h"

/* Adds the threads and the code mappings of the target's, and warns of those that hide them. */
void processes_describe(struct recording *recording);

#endif
