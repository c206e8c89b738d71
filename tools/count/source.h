/* SPDX-License-Identifier: MIT */
/*
 * What is counted, and where.
 *
 * A place is a thread or a CPU. A meter is one of the library's counters, open at each of its
 * places. A source is the meters of one term; several terms may draw on it.
 */
#ifndef OPEV_TOOLS_COUNT_SOURCE_H
#define OPEV_TOOLS_COUNT_SOURCE_H

#include "tools/count/split.h"
#include "tools/session/counter.h"
#include "tools/session/ids.h"

/* A meter's totals at one place and moment, or the change in them. */
struct tally {
	struct opev_reading reading;
	uint64_t due;	   /* by the witness, the time for which it should have run */
	const char *fault; /* why it cannot be read */
};

struct history {
	struct tally now, reported, sliced;
};

struct meter {
	const struct opev_counter *counter;
	struct perf_event_attr attr;
	struct source *source;
	struct ids cpus;	 /* where it is opened or, on tasks, works; none if it is unused */
	bool witnessed;		 /* see witness.h */
	bool in_company;	 /* its group has other members */
	struct ids places;	 /* from here on, set when it is opened */
	struct history *history; /* for each place */
};

struct source {
	struct source *next;
	const struct opev_term *term;
	struct meter *meters; /* for each of the term's counters */
	size_t meter_count;
	bool on_tasks, machine_wide;
	char *only_cpus; /* the CPUs that it sees, if it misses some of the target's */

	const struct opev_plan *braces; /* the {group} that it was typed in, or NULL */
	unsigned cluster;		/* sources that should be grouped have the same */

	struct refusal refusal;	  /* why it did not open */
	struct refusal user_only; /* why it was opened without kernel mode */

	bool apportioned;     /* some term wants an estimated share of it */
	bool sliced;	      /* it is read for every slice of an estimate */
	const char *model;    /* how it is apportioned */
	size_t domain_depth;  /* how many enum cpu_domain levels a place shares with its CPUs */
	struct ids places;    /* those of all its meters */
	struct split *splits; /* for each place, since the last report */
};

/* What is being watched, and every source that is opened for it. */
struct sources {
	const struct opev_ctx *ctx;
	struct ids online;
	struct ids cpus; /* the target's; none if it is tasks */
	bool inherit;	 /* follow the tasks' new threads and children */
	bool at_exec;	 /* the task's exec starts the count */
	struct source *first;
	unsigned clusters;
};

/*
 * A source for `term` on `cpus` or, if there are none, on the target's tasks. A machine-wide term
 * goes where its PMU says. If `kinds` is given, core counters that miss those CPUs stay unused.
 */
struct source *source_new(const struct sources *sources, const struct opev_term *term,
			  const struct ids *cpus, const struct ids *kinds);

/* Appends it, in the cluster of its braces or else a new one. */
struct source *sources_add(struct sources *sources, struct source *source);
/* The same, unless an equal source is there: then frees `source` and returns that. */
struct source *sources_share(struct sources *sources, struct source *source);
void sources_join_clusters(struct sources *sources, unsigned kept, unsigned joining);
void sources_free(struct sources *sources);

/* Whether the count leaves out kernel mode although its term asks for it. */
bool source_lacks_kernel(const struct source *source);
bool source_is_level(const struct source *source);
bool meter_is_core(const struct meter *meter);

#endif
