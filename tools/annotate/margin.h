/* SPDX-License-Identifier: MIT */
/* The numbers to the left of a listing, and the comments that sum them up. */
#ifndef OPEV_TOOLS_ANNOTATE_MARGIN_H
#define OPEV_TOOLS_ANNOTATE_MARGIN_H

#include "tools/report/selection.h"

#include <stdio.h>

/* A comment on the profile, which ends with a heading for each column. */
void margin_put_legend(FILE *out, const struct selection *selection);
/* Up to the colon after which the text starts. `cells` may be NULL. */
void margin_put(FILE *out, const struct selection *selection, const struct cells *cells);
/* A comment with the sums of a function or a file. */
void margin_put_total(FILE *out, const struct selection *selection, const char *name,
		      const struct cells *cells);

/* The frames of a stack that count for a listing, from the innermost. */
static inline size_t margin_depth(const struct selection *selection, const struct stack *stack)
{
	return selection->options->counts_callees ? stack->depth : 1;
}

#endif
