/* SPDX-License-Identifier: MIT */
/* Counts events over a piece of work in the calling thread. Texts last until exit. */
#ifndef OPEV_TOOLS_VERIFY_MEASURE_H
#define OPEV_TOOLS_VERIFY_MEASURE_H

#include "tools/verify/work.h"

#include <opev-count.h>
#include <stdbool.h>

enum { MAX_MEASURED = 16 };

struct measurement {
	double values[MAX_MEASURED];
	size_t count;
	double cpu_ns, wall_ns; /* by the system's clocks */
	bool is_inexact;	/* some value is scaled or estimated */
	/* Why there are no values, or NULL. `ran` tells whether the work was done all the same. */
	const char *obstacle;
	bool ran;
};

/* The values for `n` turns of the work. */
struct measurement measure(struct opev_ctx *ctx, const char *specs, work_fn *work, size_t n);

/* The same as the difference between 2 * n turns and n, which cancels the cost of measuring. */
struct measurement measure_net(struct opev_ctx *ctx, const char *specs, work_fn *work, size_t n);

#endif
