/* SPDX-License-Identifier: MIT */
/* Chooses and runs the models by which terms are apportioned. See docs/estimates.md. */
#ifndef OPEV_COUNT_ESTIMATE_H
#define OPEV_COUNT_ESTIMATE_H

#include "count/meter.h"

enum { SLICE_NS = 50 * 1000 * 1000 };

struct cycles_by_mode {
	struct open_term *user, *kernel; /* NULL if cycles are not used */
};

/* If any term is apportioned, gives the meter an estimator and the terms that its models need. */
void estimator_plan(struct opev_meter *meter);

/* The rest do nothing without one. A term whose model cannot run is left with a refusal. */
void estimator_open(struct opev_meter *meter);
void estimator_close(const struct opev_meter *meter);
void estimator_start(const struct opev_meter *meter);

/* Apportions what the terms' counters have read since the last slice. */
void estimator_slice(const struct opev_meter *meter);
void estimator_next_interval(const struct opev_meter *meter);

/* The cycles by which it divides the CPUs' busy time, or NULL. */
const struct cycles_by_mode *estimator_cpu_cycles(const struct opev_meter *meter);
/* Whether an apportioned term's counter at that site takes in that CPU. */
bool estimator_covers(const struct opev_meter *meter, const struct open_term *term, int site,
		      int cpu);

/* Warns, once, if the tasks or the machine did not suit their model. */
void estimator_stop(const struct opev_meter *meter);

#endif
