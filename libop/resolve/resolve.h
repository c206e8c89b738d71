/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_RESOLVE_H
#define OPEV_RESOLVE_RESOLVE_H

#include "resolve/draft.h"

/* A base that is missing gives -ENOLINK, and a name that is unknown -ENOENT. */
int resolve_text(struct resolver *resolver, struct core *core, const char *text,
		 struct draft *draft);
/* Resolves a definition itself, whatever its name would find. */
int resolve_def(struct resolver *resolver, const struct def *def, struct draft *draft);

#endif
