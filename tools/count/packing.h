/* SPDX-License-Identifier: MIT */
/* Which counters share a group, and which requests a run. */
#ifndef OPEV_TOOLS_COUNT_PACKING_H
#define OPEV_TOOLS_COUNT_PACKING_H

#include "tools/count/request.h"

/*
 * Gives each request its pass, and says now what would be refused in any of them. Returns how many
 * there are, or 0 once the reason is printed.
 */
size_t packing_make(struct requests *requests, struct opev_ctx *ctx, const struct options *options);

/* Prints each pass's groups, for --dry-run. False once the reason is printed. */
bool packing_print(struct requests *requests, size_t passes, struct opev_ctx *ctx,
		   const struct options *options);

/* Lists an open meter's groups on standard error. */
void packing_describe(const struct opev_meter *meter);

#endif
