/* SPDX-License-Identifier: MIT */
/*
 * From a list to a plan. walk.h walks it, event.c makes each event from a draft for each kind of
 * core, and draft.h has the steps of a draft. Calls that fail set the context's fault.
 */
#ifndef OPEV_RESOLVE_RESOLVER_H
#define OPEV_RESOLVE_RESOLVER_H

#include "resolve/plan.h"

/* Only the items' specs are wanted, and they may be for counting or for sampling. */
enum { RESOLVE_ONLY_EXPANDS = 1 << 30 };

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
	unsigned flags; /* enum opev_resolve_flag bits, and the one above */
	bool is_sampling;
	bool has_set;  /* the plan is no item, even if it has only one */
	bool is_weak;  /* the item in hand has :W */
	bool in_set;   /* and is a member of a set */
	bool suggests; /* "did you mean" reads every name, so a walk over many leaves it out */
	bool lacks_hardware; /* a PMU or tracefs was missing, which is no fault of the files */
	bool lacks_feature;  /* the CPU has no such field, or a rule refuses it */
	bool lacks_tracefs;  /* and a name may have been a tracepoint */
	bool cores_differ;   /* an event is not one value for every kind of core */
	struct place place;  /* of the text being resolved */
	struct span typed;   /* that text, while it is the caller's and not a file's */
	struct chain chain;  /* of pseudo events and formulas */
	const struct opev_doubt *doubts; /* of the event in hand */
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
/* The arguments are those of opev_resolve_narrowed(). */
int plan_add_list(struct resolver *resolver, const char *list, const char *modifiers,
		  unsigned flags);
/* Adds a definition itself, on one core, whatever its name would find. */
int plan_add_def(struct resolver *resolver, struct core *core, const struct def *def);
/* Makes an item of the events and the warnings since the last one. */
void plan_end_item(struct resolver *resolver, const char *spec, bool is_group,
		   const struct opev_diag *error);
/* Hands over the plan, or frees it if `result` is an error or it lacked memory. Returns which. */
int plan_end(struct resolver *resolver, int result, struct opev_plan **out);

/* Whether a file defines the name for some kind of core. */
bool names_an_event(struct opev_ctx *ctx, struct span name);

/*
 * What a plan keeps. If memory runs out, the text is "" or the list stays as it is, and the plan
 * fails at its end, so that the steps need not check.
 */
const char *kept_text(const struct resolver *resolver, const char *text);
const char *keep_span(const struct resolver *resolver, struct span text);
const char *keep_joined(struct resolver *resolver, const char *start, const char *end);
#define KEEP_PRINTF(resolver, ...) kept_text(resolver, arena_printf((resolver)->arena, __VA_ARGS__))
#define KEEP_IN(resolver, list, ...)                                                               \
	((resolver)->plan->lacks_memory |= LIST_ADD((resolver)->arena, list, __VA_ARGS__) < 0)

/* Turns the fault that was just set into a warning on the item in hand, and its event's doubt. */
void keep_warning(struct resolver *resolver);
#define WARN(resolver, ...) (fault_set((resolver)->fault, __VA_ARGS__), keep_warning(resolver))
/* FAIL() at the place of the text in hand. */
#define REFUSE(resolver, code, ...) FAIL((resolver)->fault, code, (resolver)->place, __VA_ARGS__)

int refuse_bad_line(struct resolver *resolver, const struct def *def);
/* Refuses a cycle or too deep a chain. Undo it with chain->depth--. */
int chain_enter(struct chain *chain, const struct def *def, struct fault *fault);

/* Where a piece of the caller's text is; for any other text, where that starts. */
struct place place_of(const struct resolver *resolver, struct span piece);
/* Moves the fault's column to the piece, and returns `error`. */
int blame(struct resolver *resolver, struct span piece, int error);

#endif
