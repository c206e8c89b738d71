/* SPDX-License-Identifier: MIT */
/* What processes did before recording began, as far as /proc tells. */
#ifndef OPEV_TOOLS_RECORD_PROCESSES_H
#define OPEV_TOOLS_RECORD_PROCESSES_H

#include "tools/record/recording.h"

/*
 * Adds the threads and the code mappings of the processes or, given NULL, of all. Returns how
 * many of them keep their mappings from this user.
 */
size_t processes_describe(struct recording *recording, const struct ids *processes);

#endif
