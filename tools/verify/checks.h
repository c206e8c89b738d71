/* SPDX-License-Identifier: MIT */
/* The checks: for each, some work, the answer that it must give, and what another answer means. */
#ifndef OPEV_TOOLS_VERIFY_CHECKS_H
#define OPEV_TOOLS_VERIFY_CHECKS_H

#include <opev.h>
#include <stdbool.h>

enum outcome { PASS, INCONCLUSIVE, FAIL, OUTCOMES };

struct verdict {
	enum outcome outcome;
	double expected, got; /* NAN if there is none */
	const char *reason;   /* NULL for a pass; it lasts until exit */
	bool was_measured;    /* and so another try may come out better */
};

struct check {
	const char *name;
	const char *event; /* one of the kernel's names or a set; NULL if any event will do */
	struct verdict (*judge)(struct opev_ctx *ctx, const char *event);
	bool needs_core_pmu;
};

/* Ends with a NULL name. */
extern const struct check checks[];

/* Runs the check on an event. Noise only ever spoils a count, so the best of a few tries stands. */
struct verdict check_run(struct opev_ctx *ctx, const struct check *check, const char *event);

#endif
