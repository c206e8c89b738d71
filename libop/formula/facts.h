/* SPDX-License-Identifier: MIT */
/* What formulas may ask about the machine, such as #num_cpus. */
#ifndef OPEV_FORMULA_FACTS_H
#define OPEV_FORMULA_FACTS_H

#include "formula/formula.h"
#include "host/context.h"

struct asked;

struct fact {
	const char *name;
	double (*read)(const struct asked *asked); /* NAN if the machine does not say */
	const char *const *ids; /* for a count of CPUs, the topology files that tell two apart */
	double by_default;	/* for a machine that is only described; NAN if there is none */
	bool is_per_core;	/* kinds of core may differ in it */
	enum extent extent;
};

/* NULL if there is no such fact. */
const struct fact *fact_find(struct span name);
void hint_facts(struct fault *fault);

/* Returns false if the machine does not say, or if `core` is not of this machine. */
bool fact_read(struct opev_ctx *ctx, struct core *core, const struct fact *fact, double *value);

#endif
