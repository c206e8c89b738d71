/* SPDX-License-Identifier: MIT */
/* Finds the mode that tasks are in by interrupting them on a clock. */
#ifndef OPEV_COUNT_SAMPLER_H
#define OPEV_COUNT_SAMPLER_H

#include "count/meter.h"

struct sampler;

/* NULL comes with a refusal. */
struct sampler *sampler_open(struct opev_meter *meter, struct opev_refusal *refusal);
void sampler_switch(const struct sampler *sampler, bool on);
void sampler_close(const struct sampler *sampler);

/* False for an ordinary user, who gets only the samples that fall in user mode. */
bool sampler_sees_kernel(const struct sampler *sampler);

/* Collects the samples since the last call. */
void sampler_next_slice(struct sampler *sampler);
/* That slice's measure for the thread at `index`, which ran for `ns` in it. */
struct measure sampler_measure(const struct sampler *sampler, size_t index, uint64_t ns);
/* Call once for each thread and slice, after its measures. */
void sampler_add_time(struct sampler *sampler, size_t index, uint64_t ns);
/*
 * After a slice of a running meter: samples less often once enough is known, or more often
 * again.
 */
void sampler_choose_pace(struct sampler *sampler);
/* The next report has none of the samples so far to lean on. */
void sampler_next_interval(struct sampler *sampler, bool is_running);

/* The share of the tasks' time so far that came after their clocks' last samples, 0 to 1. */
double sampler_missed(const struct sampler *sampler);

#endif
