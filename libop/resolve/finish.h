/* SPDX-License-Identifier: MIT */
/* Whether a PMU can do what was asked of it. What it would ignore is refused or estimated. */
#ifndef OPEV_RESOLVE_FINISH_H
#define OPEV_RESOLVE_FINISH_H

#include "resolve/draft.h"

/* Checks the draft's modes against its PMU and completes its attr. */
int finish_draft(struct resolver *resolver, struct draft *draft);

#endif
