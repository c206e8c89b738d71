/* SPDX-License-Identifier: MIT */
/*
 * Estimates for cgroups. A meter on cgroups, the whole, has only the counters that belong to a
 * package, and its estimator takes idle time off them. The rest is shared out here, by what each
 * cgroup's own meter, a part, used in the interval. See docs/estimates.md.
 */
#ifndef OPEV_COUNT_SHARES_H
#define OPEV_COUNT_SHARES_H

#include "count/meter.h"

/* The results that make a package's counter add up. */
extern const struct opev_cgroup remainder_idle, remainder_other;

/* Before a whole or a part is opened: gives it the terms that its shares need. */
void shares_plan(struct opev_meter *meter);

/* For a part: after its counters are read or started, and at the start of an interval. */
void shares_read(const struct opev_meter *part);
void shares_next_interval(const struct opev_meter *part);

/* For a whole, once all its parts are read. */
void shares_update(const struct opev_meter *whole);

/* Whether a result for a cgroup needs shares_parts() for that term. */
bool shares_apply_to(const struct open_term *term, const struct opev_term *planned);

/* What a cgroup or a remainder gets of a term, in all and in each mode; and by which model. */
struct opev_parts shares_parts(const struct opev_meter *meter, const struct opev_cgroup *cgroup,
			       const struct open_term *term, const struct opev_term *planned);
const char *shares_model(const struct opev_meter *meter);

#endif
