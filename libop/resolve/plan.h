/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_PLAN_H
#define OPEV_RESOLVE_PLAN_H

#include "defs/formula.h"
#include "resolve/resolver.h"

struct opev_counter {
	struct perf_event_attr attr;
	struct opev_ctx *ctx;
	struct core *core;
	struct pmu *pmu; /* NULL for software events and tracepoints */
	/* As in struct draft. */
	const char *native_name;
	enum opev_source native_source;
	uint64_t native[CONFIG_WORDS];
	bool is_generated, is_share;
	unsigned flags;
};

struct opev_term {
	const char *name;
	LIST_OF(struct opev_counter) counters;
	unsigned modes, flags;
	double scale;
};

/* A step of a formula, in postfix order. */
struct step {
	enum step_kind kind;
	size_t term;
	double constant;
};

struct opev_event {
	const char *name, *unit, *description, *formula;
	LIST_OF(struct opev_term) terms;
	LIST_OF(struct step) steps;
	uint64_t period, min_period;
	enum opev_source source;
	bool is_pseudo;
};

struct opev_plan {
	struct arena arena;
	LIST_OF(struct opev_event) events;
	LIST_OF(const struct opev_diag *) warnings;
	bool is_group;
};

/* An empty plan, and a resolver that fills it. */
int plan_start(struct opev_ctx *ctx, struct resolver *resolver);
/* Adds one event. `group_modifiers` may be NULL. */
int plan_add_event(struct resolver *resolver, struct span text, const char *group_modifiers);
/* Adds an event or a group. */
int plan_add_spec(struct resolver *resolver, const char *spec);
/* Adds a definition itself, on one core, whatever its name would find. */
int plan_add_def(struct resolver *resolver, struct core *core, const struct def *def);
/* Hands over the plan if `result` is 0, and frees it otherwise. Returns `result`. */
int plan_end(struct resolver *resolver, int result, struct opev_plan **out);

/* The counter's bits; for a generic event, those of the native code. False if none is known. */
bool counter_native_config(const struct opev_counter *counter, uint64_t config[CONFIG_WORDS]);
/* The generic event that the counter is, or NULL. */
const struct builtin *counter_generic(const struct opev_counter *counter);

#endif
