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
	double cpu_ns, wall_ns; /* by the system's clocks; never net */
	bool is_inexact;	/* some value is scaled or estimated */
	/* Why there are no values, or NULL. `ran` tells whether the work was done all the same. */
	const char *obstacle;
	bool ran;
};

/* A check, on one event. */
struct trial {
	struct opev_ctx *ctx;
	const struct check *check;
	const char *event;
};

/*
 * Counts `n` turns of the work in this thread: the event as it is, or once with each of a comma
 * list of `modifiers`. Net values are the difference between 2 * n turns and n, which cancels the
 * cost of measuring. Texts last until exit.
 */
struct measurement measure_work(const struct trial *trial, const char *modifiers, work_fn *work,
				size_t n, bool is_net);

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
	struct verdict (*judge)(const struct trial *trial);
	bool needs_core_pmu;
	work_fn *work;
	size_t turns;
	double expected; /* if the work has a known count */
};

/* Ends with a NULL name. */
extern const struct check checks[];

/* Noise only ever spoils a count, so the best of a few tries stands. */
struct verdict check_run(const struct trial *trial);

#endif
