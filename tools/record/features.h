/* SPDX-License-Identifier: MIT */
/* The sections after the data, which describe the machine, the events and the run. */
#ifndef OPEV_TOOLS_RECORD_FEATURES_H
#define OPEV_TOOLS_RECORD_FEATURES_H

#include "tools/record/profile.h"

/* Call it between profile_end_data() and profile_seal(). */
void features_write(struct profile *profile, struct opev_ctx *ctx,
		    const struct record_options *options);

#endif
