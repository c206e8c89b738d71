/* SPDX-License-Identifier: MIT */
/*
 * What lies behind a public meter: a counting meter, a set of cgroups, a sampler or a collector of
 * regions. Each kind has a struct of its own, which starts with this one.
 */
#ifndef OPEV_COUNT_METER_H
#define OPEV_COUNT_METER_H

#include "count/events.h"
#include "count/exec_guard.h"

struct opev_meter {
	const struct meter_kind *kind;
	struct meter_scope scope;
	struct open_groups groups;
	struct open_events events;
	LIST_OF(struct cgroup *) cgroups; /* on the heap */
	struct exec_guard guard;	  /* closed unless the target is a child */
	struct estimator *estimator;	  /* the kind's own, once planned; or NULL */
	bool is_open;
	uint64_t next_tick_at;
};

/*
 * Each does the work of the public call of its name, which has checked the meter's state. All but
 * `open` may be NULL, where the kind has nothing to do or the plain way will do.
 */
struct meter_kind {
	size_t size;		    /* of its struct, which starts as zeros */
	bool has_rings, read_often; /* for its groups */
	refuse_fn *refuse;	    /* for its events, as is the next */
	stand_in_fn *stand_in;
	void (*init)(struct opev_meter *meter); /* once it has its scope */
	void (*free)(struct opev_meter *meter);
	void (*add)(struct opev_meter *meter, const struct opev_plan *plan);
	/* The cgroup joins the meter's if this succeeds, and leaves them after the next. */
	int (*add_cgroup)(struct opev_meter *meter, struct cgroup *cgroup);
	void (*drop_cgroup)(struct opev_meter *meter, size_t index);
	/* Adds terms of its own, once the events have all theirs. */
	void (*plan)(struct opev_meter *meter);
	int (*open)(struct opev_meter *meter);
	void (*start)(struct opev_meter *meter);
	void (*stop)(struct opev_meter *meter);
	/* These two follow the same call on the meter's own groups. */
	void (*read)(struct opev_meter *meter);
	void (*next_interval)(struct opev_meter *meter);
	/* Follows its states. Returns the nanoseconds until that is due again, or UINT64_MAX. */
	uint64_t (*follow)(struct opev_meter *meter);
	/* Makes the results from what was read. */
	void (*update)(struct opev_meter *meter);
	const struct opev_result *(*result)(const struct opev_meter *meter, size_t index);
	void (*describe)(const struct opev_meter *meter, opev_member_fn *visit, void *user);
};

extern const struct meter_kind counting_kind, cgroups_kind, sampling_kind, regions_kind;

/* Gives the groups all their terms. */
static inline void meter_plan(struct opev_meter *meter)
{
	events_complete(&meter->events);
	if (meter->kind->plan && !meter->groups.arena.has_failed)
		meter->kind->plan(meter);
}

#endif
