/* SPDX-License-Identifier: MIT */
/* Chooses and runs the models by which terms are apportioned. See docs/estimates.md. */
#ifndef OPEV_COUNT_ESTIMATE_H
#define OPEV_COUNT_ESTIMATE_H

#include "count/meter.h"

enum { SLICE_NS = 50 * 1000 * 1000 };

/* If any term is apportioned, gives the meter an estimator and the terms that its models need. */
void estimator_plan(struct opev_meter *meter);

/* The rest do nothing without one. A term whose model cannot run is left with a refusal. */
void estimator_open(struct opev_meter *meter);
void estimator_close(const struct opev_meter *meter);
void estimator_start(const struct opev_meter *meter);

/* Apportions what the terms' counters have read since the last slice. */
void estimator_slice(const struct opev_meter *meter);
void estimator_next_interval(const struct opev_meter *meter);

/* Warns, once, if the tasks or the machine did not suit their model. */
void estimator_stop(const struct opev_meter *meter);

#endif
