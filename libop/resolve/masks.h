/* SPDX-License-Identifier: MIT */
/* OProfile's mask tables. */
#ifndef OPEV_RESOLVE_MASKS_H
#define OPEV_RESOLVE_MASKS_H

#include "resolve/draft.h"
#include "resolve/words.h"

enum { MAX_MERGED_TABLES = 4 };

struct mask_set {
	const struct mask_table *tables[MAX_MERGED_TABLES];
	size_t count;
};

int find_mask_tables(const struct defs *defs, const struct def *def, struct mask_set *set,
		     struct fault *fault);
/* Whether one of the definition's tables has a mask of this name. */
bool def_has_mask(const struct defs *defs, const struct def *def, struct span name);
int apply_table_mask(struct resolver *resolver, const struct def *def, struct words *words,
		     struct draft *draft);

#endif
