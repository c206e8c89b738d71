/* SPDX-License-Identifier: MIT */
/* The formulas whose operands are sampled, and what the profile keeps of them. */
#ifndef OPEV_TOOLS_RECORD_FORMULAS_H
#define OPEV_TOOLS_RECORD_FORMULAS_H

#include "tools/perfdata/writer.h"
#include "tools/record/streams.h"

/* Once the streams are open: whether each formula still means what it says. If not, it says why. */
bool formulas_review(const struct streams *streams);

/* The section of PERFDATA_FEATURE_FORMULAS. */
void formulas_write(struct writer *writer, const struct streams *streams, uint64_t elapsed_ns);

#endif
