/* SPDX-License-Identifier: MIT */
/* The events that were asked for, the open terms that each draws on, and their results. */
#ifndef OPEV_COUNT_EVENTS_H
#define OPEV_COUNT_EVENTS_H

#include "count/groups.h"

struct cgroup {
	struct opev_cgroup view;

	int fd;
	const char *folder;
	const struct opev_doubt *doubts; /* of its results */
	struct counted_cgroup *counted;	 /* NULL in a meter that samples */
};

/* Looks whether it has been removed, which is a doubt of all that these groups keep to it. */
void cgroup_check(struct cgroup *cgroup, struct open_groups *groups);

struct open_event {
	const struct opev_event *planned;
	const void *braces;	     /* as in a term */
	bool is_weak;		     /* its braces may be split */
	const struct cgroup *cgroup; /* or NULL */
	struct open_term **terms;    /* each is NULL if the event itself is refused */
	size_t count;
	struct opev_refusal refusal; /* once it has results, its own or a term's */
	struct opev_value *values;   /* room for each term's */
	struct margin {
		double error, low, high;
	} * margins;
};

struct event_result {
	struct opev_result view;
	struct opev_parts parts;
	struct coverage coverage;
	int site;
};

/* Why the owner of the events cannot measure a term, if so. */
typedef struct opev_refusal refuse_fn(const struct meter_scope *scope,
				      const struct opev_term *planned);

/* Of a term that is to be kept to a cgroup. */
refuse_fn refuse_for_cgroup;

struct open_events;

/* Gives the term to use in place of a new one that the events' groups must not open, or NULL. */
typedef struct open_term *stand_in_fn(const struct open_events *events, struct open_term *term,
				      size_t event, size_t operand);

/* They live in their groups' arena. The owner sets the first three; two may be NULL. */
struct open_events {
	struct open_groups *groups;
	refuse_fn *refuse;
	stand_in_fn *stand_in;
	LIST_OF(struct open_event) list;
	LIST_OF(struct event_result) results;
};

/* A plain event gets its term at once, and always has counters of its own. */
void events_add(struct open_events *events, const struct opev_plan *plan,
		const struct cgroup *cgroup);
/* The same for one event, of which only `planned` and its braces are taken. */
void events_add_one(struct open_events *events, struct open_event event,
		    const struct cgroup *cgroup);
/* Formulas and estimates get theirs last, so that they can draw on the plain events' counters. */
void events_complete(struct open_events *events);

/* After opening: settles an event's refusal, and gives the result that it starts with. */
struct opev_result result_start(struct open_events *events, size_t index);
/* Adds it; or, unless it is for a cgroup, one for each site if those must be kept apart. */
void results_add(struct open_events *events, struct opev_result start);
/* Both for each event. Returns how many are refused, or -ENOMEM. */
int results_make(struct open_events *events);

/* What one term gives to one result. */
struct term_value {
	struct opev_value value;
	double error;		 /* of an estimate; NAN if unknown */
	const char *model;	 /* of an estimate */
	struct opev_parts parts; /* of a share */
	double low, high;	 /* of an estimate, even one with no value; NAN if unknown */
	const struct opev_histogram *histogram; /* of a state's time */
	const struct opev_doubt *doubts;
	struct arena *arena; /* lasts until the next update */
};

/* A doubt for this result, and until the next update. */
static inline void term_value_doubt(struct term_value *value, const struct opev_doubt *doubt)
{
	doubts_add(value->arena, &value->doubts, doubt);
}

/* Is given the counters' own value, and may put an estimate in its place. */
typedef void amend_fn(const void *owner, const struct event_result *result,
		      const struct open_term *term, const struct opev_term *planned,
		      struct term_value *value);

/* Works the results out from the counters' histories. `amend` may be NULL. */
void results_update(struct open_events *events, amend_fn *amend, const void *owner);
/* Only their lasting doubts, for a meter that gives no values. */
void results_update_doubts(struct open_events *events);

#endif
