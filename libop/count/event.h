/* SPDX-License-Identifier: MIT */
/* The events that were asked for, and the terms that each draws on. */
#ifndef OPEV_COUNT_EVENT_H
#define OPEV_COUNT_EVENT_H

#include "count/meter.h"

/* A plain event gets its term at once, and always has counters of its own. */
void events_add(struct opev_meter *meter, const struct opev_plan *plan,
		const struct cgroup *cgroup);
/* Formulas and estimates get theirs last, so that they can draw on the plain events' counters. */
void events_complete(struct opev_meter *meter);

/* After opening: settles the event's refusal, and returns why it lacks kernel mode, or NULL. */
const struct opev_refusal *event_review(const struct opev_meter *meter, struct open_event *event);

static inline bool is_share(const struct opev_term *planned)
{
	return opev_term_flags(planned) & OPEV_TERM_SHARE;
}

#endif
