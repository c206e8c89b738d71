/* SPDX-License-Identifier: MIT */
/*
 * From a spec to a plan. build.c walks groups, kinds of core and formulas. For each event,
 * match.c finds what the name means, and native.c gives its bits. resolve.c then lets each pseudo
 * event, suffix and modifier on the way back change the draft, and finish.c applies the PMU's
 * rules. Calls that fail set the context's fault.
 */
#ifndef OPEV_RESOLVE_RESOLVER_H
#define OPEV_RESOLVE_RESOLVER_H

#include "resolve/plan.h"

/* The definitions being expanded, outermost first. */
struct chain {
	const struct def *defs[MAX_BASE_DEPTH];
	size_t depth;
};

struct resolver {
	struct opev_ctx *ctx;
	struct opev_plan *plan;
	struct arena *arena; /* the plan's */
	struct fault *fault;
	struct reporter trace;
	bool is_sampling, samples_formulas, lacks_perf_letters;
	bool only_expands; /* the items' specs are wanted, for counting or for sampling */
	bool has_set;	   /* the plan is no item, even if it has only one */
	bool is_weak;	   /* the item in hand has :W */
	bool suggests;	   /* "did you mean" reads every name, so a walk over many leaves it out */
	bool lacks_hardware; /* a PMU or tracefs was missing, which is no fault of the files */
	bool lacks_tracefs;  /* and a name may have been a tracepoint */
	bool cores_differ;   /* an event is not one value for every kind of core */
	struct place place;  /* of the text being resolved */
	struct span typed;   /* that text, while it is the caller's and not a file's */
	struct chain chain;  /* of pseudo events and formulas */
};

#define TRACE(resolver, ...)                                                                       \
	do {                                                                                       \
		if ((resolver)->trace.report) {                                                    \
			fault_set((resolver)->fault, __VA_ARGS__);                                 \
			fault_report((resolver)->fault, OPEV_NOTE, (resolver)->trace);             \
		}                                                                                  \
	} while (0)

/* An empty plan, and a resolver that fills it. */
int plan_start(struct opev_ctx *ctx, struct resolver *resolver);
/* Makes an item of the events and the warnings since the last one. */
int plan_end_item(struct resolver *resolver, const char *spec, bool is_group,
		  const struct opev_diag *error);
/* Hands over the plan if `result` is 0, and frees it otherwise. Returns `result`. */
int plan_end(struct resolver *resolver, int result, struct opev_plan **out);

/* Whether a file defines the name for some kind of core. */
bool names_an_event(struct opev_ctx *ctx, struct span name);

/* Turns the fault that was just set into a warning on the plan. */
int keep_warning(struct resolver *resolver);
int refuse_bad_line(struct resolver *resolver, const struct def *def);
/* Refuses a cycle or too deep a chain. Undo it with chain->depth--. */
int chain_enter(struct chain *chain, const struct def *def, struct fault *fault);

/* Where a piece of the caller's text is; for any other text, where that starts. */
struct place place_of(const struct resolver *resolver, struct span piece);
/* Moves the fault's column to the piece, and returns `error`. */
int blame(struct resolver *resolver, struct span piece, int error);

#endif
