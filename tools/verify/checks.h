/* SPDX-License-Identifier: MIT */
/* The checks: for each, some work, the answer that it must give, and what another answer means. */
#ifndef OPEV_TOOLS_VERIFY_CHECKS_H
#define OPEV_TOOLS_VERIFY_CHECKS_H

#include <opev.h>
#include <stdbool.h>

/* Does `n` turns, and returns why it could not, or NULL. */
typedef const char *work_fn(size_t n);

enum { LOOP_INSTRUCTIONS = 4 };

/* LOOP_INSTRUCTIONS that do not wait for each other, of which one is a branch. */
work_fn work_loop;
/* A system call that does next to nothing. */
work_fn work_calls;
/* A sleep, which gives up the CPU. */
work_fn work_sleeps;
/* A new page, first written by the program. */
work_fn work_user_pages;
/* A new page, first written by the kernel. */
work_fn work_kernel_pages;
/* A branch that goes either way at random. */
work_fn work_random_branches;
/* A load whose address comes from the last, at random in more memory than most caches hold. */
work_fn work_chase;
/* Some of all of these. */
work_fn work_mixed;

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

/*
 * Counts `n` turns of the work in this thread. Net values are the difference between 2 * n turns
 * and n, which cancels the cost of measuring. Texts last until exit.
 */
struct measurement measure_work(struct opev_ctx *ctx, const char *specs, work_fn *work, size_t n,
				bool is_net);
#define measure(...) measure_work(__VA_ARGS__, false)
#define measure_net(...) measure_work(__VA_ARGS__, true)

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
