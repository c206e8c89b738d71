/* SPDX-License-Identifier: MIT */
/*
 * Estimates for cgroups. An estimator takes idle time off a counter that belongs to a package. The
 * rest is shared out here, by what each cgroup used in the interval. See docs/estimates.md.
 */
#ifndef OPEV_ESTIMATE_SHARES_H
#define OPEV_ESTIMATE_SHARES_H

#include "estimate/estimator.h"

/* The results that make a package's counter add up. */
extern const struct opev_cgroup remainder_idle, remainder_other;

/* What tells how much one cgroup used. */
struct usage {
	const struct estimator *estimator; /* whose groups have the packages' counters */
	const struct cgroup *cgroup;	   /* NULL for the remainders */
	const char *folder;		   /* with no links in it; NULL unless it has estimates */
	const struct open_term *clock;	   /* NULL with cycles, or if no package is shared */
	const struct open_term *user, *kernel; /* cycles, if the estimator has them */
	struct by_mode times, times_before;    /* from cpu.stat, or the root's from /proc/stat */
	bool has_times, is_root;
};

/* Once the estimator is open: adds, to one cgroup's own groups, the terms that measure its usage.
 */
void usage_plan(struct usage *usage, const struct open_events *events,
		const struct opev_term *clock);
/* After the cgroup's counters are started or read. */
void usage_read(struct usage *usage);
bool usage_lies_in(const struct usage *inner, const struct usage *outer);

/* After a read: clear the sum, and then add each cgroup that lies in no other. */
void shares_clear(const struct estimator *estimator);
void shares_add(const struct usage *usage);

/* Its owner is a usage. It puts that one's share in place of a value that needs one. */
amend_fn shares_apply;

#endif
