/* SPDX-License-Identifier: MIT */
/* The sections after the data, which describe the machine, the events and the run. */
#ifndef OPEV_TOOLS_RECORD_FINISH_H
#define OPEV_TOOLS_RECORD_FINISH_H

#include "tools/record/recording.h"

/* Writes them, and marks the file as finished. */
void recording_finish(struct recording *recording);

#endif
