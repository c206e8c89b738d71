/* SPDX-License-Identifier: MIT */
/* Chooses and runs the models that share terms out among the modes. See docs/estimates.md. */
#ifndef OPEV_ESTIMATE_ESTIMATOR_H
#define OPEV_ESTIMATE_ESTIMATOR_H

#include "count/events.h"
#include "estimate/energy.h"
#include "estimate/mode_clock.h"

enum { SLICE_NS = 50 * 1000 * 1000 };

struct cycles_by_mode {
	struct open_term *user, *kernel; /* NULL if cycles are not used */
};

/* What a cgroup used or gets, in any one unit; or why that is not known. */
struct portion {
	double all, kernel, idle;
	const char *unknown, *modes_unknown;
};

/* A term that is shared out. */
struct estimate {
	struct open_term *term;
	const char *model;
	size_t domain_depth;	 /* how many enum cpu_domain levels a site shares with its CPUs */
	struct split *splits;	 /* for each site, in this interval */
	struct portion *used;	 /* for each site, by all the cgroups but the root */
	bool has_root;		 /* among the cgroups */
	struct energy *energies; /* for each site; NULL unless it counts energy */
	double joules_per_count;
};

/* It lives in its groups' arena. Set `groups`, and leave the rest zeros. */
struct estimator {
	struct open_groups *groups;
	LIST_OF(struct estimate) estimates;
	bool for_tasks, for_cpus;
	struct cycles_by_mode task_cycles, cpu_cycles;
	struct mode_clock *clock;
	struct by_mode times, times_before; /* with a clock: the machine's, around the interval */
	/* For each online CPU. */
	int (*domains)[DOMAIN_COUNT];
	struct by_mode *cpu_totals;
	struct measure *cpu_measures;
};

void estimator_add(struct estimator *estimator, struct open_term *term);
/* Once all are added: gives the groups the terms that the models need. */
void estimator_plan(struct estimator *estimator);
/* Among groups_open()'s helpers. A term whose model cannot run is left with a refusal. */
void estimator_open(struct estimator *estimator);
/* Once the groups are open: if energy is shared out, watches it for a spell, before any command. */
void estimator_look_for_floor(struct estimator *estimator);
void estimator_close(struct estimator *estimator);

/* Call these before the groups start, and after they stop. */
void estimator_start(struct estimator *estimator);
void estimator_stop(struct estimator *estimator);
/* Shares out what was counted since the last slice. A tick first reads the groups that it needs. */
void estimator_slice(struct estimator *estimator);
void estimator_tick(const struct estimator *estimator);
void estimator_next_interval(struct estimator *estimator);

/* NULL unless the term was added. */
struct estimate *estimator_find(const struct estimator *estimator, const struct open_term *term);
/* Puts the share that `planned` wants, at one site or all, in place of the term's whole value. */
void estimator_apply(const struct estimator *estimator, const struct open_term *term,
		     const struct opev_term *planned, int site, struct term_value *value);

/* The split at the site with that index. */
struct split estimate_split(const struct estimate *estimate, size_t index, enum guess guess);
/* For energy: leaves only the value's bounds, if the floor is not known at that site or at all. */
void estimate_check_floor(const struct estimate *estimate, int site, struct term_value *value);
/* Makes its bounds take in one more guess. */
void value_widen(struct term_value *value, struct opev_value guessed);

/* The cycles by which it divides the CPUs' busy time, or NULL. */
const struct cycles_by_mode *estimator_cpu_cycles(const struct estimator *estimator);
/* Whether the estimate's counter at that site takes in that CPU. */
bool estimator_covers(const struct estimator *estimator, const struct estimate *estimate, int site,
		      int cpu);

#endif
