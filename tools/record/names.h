/* SPDX-License-Identifier: MIT */
/* What the events of a profile are called. */
#ifndef OPEV_TOOLS_RECORD_NAMES_H
#define OPEV_TOOLS_RECORD_NAMES_H

#include "tools/record/streams.h"

/* Takes the COUNT out of each name, unless another event would then have the same one. */
void names_finish(struct streams *streams);

/* With several cgroups, `name` with the stream's after an '@'. Release it with free(). */
char *names_add_cgroup(const struct streams *streams, const struct stream *stream,
		       const char *name);

#endif
