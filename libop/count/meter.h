/* SPDX-License-Identifier: MIT */
/*
 * A meter's inside mirrors its plans: an open event draws on open terms, each of which has its open
 * counters. A site is a thread or a CPU, or for samples one thread on one CPU. A counter has a
 * descriptor at each site of its group.
 *
 * Everything is in the meter's arena, and is allocated by the time the meter is open. If memory
 * runs out, the arena jumps back to the public call, so nothing below it checks.
 */
#ifndef OPEV_COUNT_METER_H
#define OPEV_COUNT_METER_H

#include "count/exec_guard.h"
#include "count/split.h"
#include "support/ids.h"
#include "support/macros.h"

#include <opev-private-meter.h>
#include <opev-sample.h>
#include <setjmp.h>

#define NEW(meter, type, count) ((type *)arena_alloc(&(meter)->arena, (count) * sizeof(type)))

/* A counter's totals at one site and moment, or the change in them. */
struct tally {
	struct opev_reading reading;
	uint64_t due;	   /* by the witness, the time for which it should have run */
	const char *fault; /* why it cannot be read */
};

struct history {
	struct tally now, reported, sliced;
};

struct open_counter {
	const struct opev_counter
		*planned; /* NULL, as is the term, for a helper, such as a witness */
	struct open_term *term;
	struct perf_event_attr attr;
	struct ids cpus;	/* where it is opened or, on tasks, works; none if it is unused */
	uint64_t leader_config; /* what the driver wants as its leader, or 0 */
	bool is_made_up;	/* it is such a leader, which nobody asked for */
	bool misses_children;	/* the target's, which it cannot be inherited by */
	bool witnessed;		/* see open.c */
	/* From here on, set when it is opened. */
	bool in_company;  /* its group has other members */
	struct ids sites; /* threads or else CPUs */
	int *fds;	  /* for each site; negative where a thread had ended */
	struct history *history;
};

struct cgroup {
	struct opev_cgroup view;
	const char *folder;
	int fd;
	int enclosures; /* how many of the meter's other cgroups it lies in */
};

/* What a cgroup used or gets, in any one unit; or why that is not known. */
struct claim {
	double all, kernel;
	const char *unknown, *modes_unknown;
};

/* Several events may draw on one. */
struct open_term {
	struct open_term *next;
	const struct opev_term *planned;
	struct open_counter *counters;
	size_t count;
	bool on_tasks, machine_wide;
	const struct cgroup *cgroup; /* that its counters on CPUs are kept to, or NULL */
	const char *only_cpus;	     /* the CPUs that it sees, if it misses some of the target's */
	struct ids sites;	     /* those of all its counters */

	const struct opev_plan *braces; /* the {group} that it was typed in, or NULL */
	unsigned cluster;		/* terms that should be grouped have the same */

	struct opev_refusal refusal;   /* why it did not open; none has no cause */
	struct opev_refusal user_only; /* why it was opened without kernel mode */

	bool apportioned;     /* some event wants an estimated share of it */
	bool sliced;	      /* it is read for every slice of an estimate */
	const char *model;    /* how it is apportioned */
	size_t domain_depth;  /* how many enum cpu_domain levels a site shares with its CPUs */
	struct claim *claims; /* for each site: what all the cgroups used */
	struct split *splits; /* for each site, in this interval */

	struct opev_reading *readings; /* room for each counter's */
};

struct open_event {
	const struct opev_event *planned;
	const struct opev_plan *plan;
	const struct cgroup *cgroup; /* or NULL */
	struct open_term **terms;    /* each is NULL if the event itself is refused */
	size_t count;
	struct opev_refusal refusal; /* once open, its own or a term's */
	struct opev_value *values;   /* room for each term's */
	double *errors;
};

/* Counters that the kernel schedules, and the meter reads, as one. */
struct group {
	struct group *next;
	LIST_OF(struct open_counter *) members; /* the leader first */
	struct ids threads, cpus;		/* its sites are each pair; -1 stands for any */
	const struct group *witness;
	uint64_t *words; /* room for a read */
	bool is_open;
};

struct result {
	struct opev_result view;
	struct opev_parts parts;
	int site;
};

struct opev_meter {
	struct arena arena;
	jmp_buf out_of_memory;
	struct opev_ctx *ctx;
	struct opev_meter_opts opts;

	struct ids online;
	struct ids cpus;    /* the target's; none if it is tasks */
	struct ids tasks;   /* the processes or threads that were named */
	struct ids threads; /* those that are counted */

	LIST_OF(struct opev_plan *) own_plans;
	LIST_OF(struct open_event) events;
	struct open_term *terms, *last_term;
	unsigned clusters;
	struct group *groups, *witnesses, *helpers;
	struct exec_guard guard;
	struct estimator *estimator; /* NULL if no event needs one */
	LIST_OF(struct stream *) streams;
	struct stream *tracker;
	struct pollfd *polls;
	LIST_OF(struct result) results;

	/* See shares.h. A meter that samples has all the counters itself, and opens no part. */
	LIST_OF(struct opev_meter *) parts; /* on the heap */
	const struct open_term *clock;	    /* on its CPUs, whatever runs there */
	struct opev_meter *whole;	    /* these three are a part's */
	struct cgroup *cgroup;
	struct usage *usage;

	bool is_open, is_running;
	bool awaits_exec; /* the child's exec will start the counters on tasks */
	/* How long it had run at its last start, its last read, and the start of the interval. */
	uint64_t start_ns, read_ns, interval_ns;
	uint64_t started_at, next_slice_at;
	uint64_t tracked_before_start, sampled_ns;
};

static inline bool meter_has(const struct opev_meter *meter, enum opev_meter_flag flag)
{
	return meter->opts.flags & flag;
}

static inline bool meter_has_cgroups(const struct opev_meter *meter)
{
	return meter->opts.target == OPEV_TARGET_CGROUPS;
}

/* Gives a part the plans of its whole, which is open, and opens it. Returns 0 or -ENOMEM. */
int meter_open_part(struct opev_meter *part);

static inline void meter_warn(const struct opev_meter *meter, const char *message, const char *hint)
{
	const struct opev_diag diag = { .message = message,
					.hint = hint,
					.severity = OPEV_WARNING };

	if (meter->opts.on_warning)
		meter->opts.on_warning(meter->opts.user, &diag);
}

static inline bool counter_is_core(const struct open_counter *counter)
{
	return opev_counter_flags(counter->planned) & OPEV_COUNTER_CORE;
}

static inline bool term_has(const struct open_term *term, enum opev_term_flag flag)
{
	return opev_term_flags(term->planned) & flag;
}

static inline bool term_is_per_package(const struct open_term *term)
{
	return term->machine_wide || term_has(term, OPEV_TERM_PER_PACKAGE);
}

/* The start of each public call that allocates. */
#define RETURN_IF_MEMORY_RUNS_OUT(meter)                                                           \
	do {                                                                                       \
		if (setjmp((meter)->out_of_memory))                                                \
			return -ENOMEM;                                                            \
	} while (0)

#endif
