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

struct resolver {
	struct opev_ctx *ctx;
	struct opev_plan *plan;
	struct arena *arena; /* the plan's */
	struct fault *fault;
	struct reporter trace;
	bool is_sampling, samples_formulas, lacks_perf_letters;
	bool suggests; /* "did you mean" reads every name, so a walk over many leaves it out */
	bool lacks_hardware; /* a PMU or tracefs was missing, which is no fault of the files */
	bool lacks_tracefs;  /* and a name may have been a tracepoint */
	bool cores_differ;   /* an event is not one value for every kind of core */
	struct place place;  /* of the text being resolved */
	struct span typed;   /* that text, while it is the caller's and not a file's */
	/* The definitions being expanded, outermost first. */
	const struct def *chain[MAX_BASE_DEPTH];
	size_t depth;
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
/* Hands over the plan if `result` is 0, and frees it otherwise. Returns `result`. */
int plan_end(struct resolver *resolver, int result, struct opev_plan **out);

/* Turns the fault that was just set into a warning on the plan. */
int keep_warning(struct resolver *resolver);
int refuse_bad_line(struct resolver *resolver, const struct def *def);
/* Refuses a cycle or too deep a chain. Undo it with resolver->depth--. */
int enter_def(struct resolver *resolver, const struct def *def);

/* Where a piece of the caller's text is; for any other text, where that starts. */
struct place place_of(const struct resolver *resolver, struct span piece);
/* Moves the fault's column to the piece, and returns `error`. */
int blame(struct resolver *resolver, struct span piece, int error);

#endif
