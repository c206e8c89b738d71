/* SPDX-License-Identifier: MIT */
/* Chooses and runs the models by which sources are apportioned. See docs/estimates.md. */
#ifndef OPEV_TOOLS_COUNT_ESTIMATE_H
#define OPEV_TOOLS_COUNT_ESTIMATE_H

#include "tools/count/cpu_times.h"
#include "tools/count/sampler.h"
#include "tools/session/cpus.h"

enum { SLICE_NS = 50 * 1000 * 1000 };

struct cycles_by_mode {
	struct source *user, *kernel; /* NULL if cycles are not used */
};

struct estimator {
	struct sources *sources;
	bool for_tasks, for_cpus;
	struct opev_plan *cycles_plan;
	struct cycles_by_mode task_cycles, cpu_cycles;
	struct sampler *sampler;
	struct cpu_demand demand_at_start;
	struct ids threads;
	/* For each online CPU. */
	int (*domains)[DOMAIN_COUNT];
	struct by_mode *cpu_totals;
	struct measure *cpu_measures;
};

/* Adds the sources that the models need, if any source is apportioned. */
void estimator_plan(struct estimator *estimator, struct opev_ctx *ctx, struct sources *sources);

/* Call after each meters_open(). A source whose model cannot run is left with a refusal. */
void estimator_open(struct estimator *estimator, const struct ids *threads);
void estimator_start(struct estimator *estimator);

/* Apportions what the sources' meters have read since the last slice. */
void estimator_slice(struct estimator *estimator);

/* At the end: tells the user if the tasks or the machine did not suit their model. */
void estimator_warn(const struct estimator *estimator);

bool estimator_is_needed(const struct estimator *estimator);
void estimator_free(struct estimator *estimator);

#endif
