/* SPDX-License-Identifier: MIT */
#ifndef OPEV_RESOLVE_PLAN_H
#define OPEV_RESOLVE_PLAN_H

#include "formula/formula.h"
#include "host/pmu.h"

/* The event at the bottom of a spec, before any field was set on top. */
struct native {
	uint64_t config[CONFIG_WORDS];
	const char *name;      /* what it is called where it came from, or NULL */
	const char *system;    /* the start of a tracepoint's name; otherwise NULL */
	const struct def *def; /* the line that it is on, or NULL */
	enum opev_source source;
	double scale;
	/* Where its masks are, if it has any. */
	const struct libpfm_event *libpfm;
	const struct def *masked;
	unsigned register_modes; /* the mode bits inside a raw code, which the kernel ignores */
	/* A probe's file, or its function in the kernel ("" for an address); otherwise NULL. */
	const char *probe;
	const struct probe *target;	  /* what it names, for a meter to find again */
	unsigned only_mode;		  /* the one in which a probe is hit, or 0 */
	bool wants_precise, took_default; /* both are about the mask of `masked` */
};

struct opev_counter {
	struct perf_event_attr attr;
	struct opev_ctx *ctx;
	struct core *core;
	struct pmu *pmu; /* NULL for software events and tracepoints */
	struct native native;
	const char *filter; /* may be NULL */
	/* If there is a state, the counter is its begin event, and the value is the time in it. */
	const struct state *state;
	const struct state *during; /* that its thread must be in, or NULL */
	bool counts_edges;	    /* the value is the number of the state's episodes instead */
	bool is_share;
	bool wants_most_precise; /* :P, so it may be less precise than the attr says */
	unsigned flags;
};

/* Why a thread is off its CPU. The wait for a CPU after a wake-up is part of being blocked. */
enum wait { WAIT_BLOCKED = 1 << 0, WAIT_PREEMPTED = 1 << 1 };

/* A condition of one thread, from a begin event to any of its end events. */
struct state {
	const char *name;
	const struct opev_counter *begin;
	LIST_OF(struct opev_counter) ends;
	/* If any, it begins at such a context switch and has no ends: it lasts until the thread
	 * runs. */
	unsigned waits;
	uint64_t longer_ns; /* shorter episodes do not count */
	bool ends_on_return;
	bool nests; /* it may begin again inside an episode, which adds nothing */
};

struct opev_term {
	const char *name;
	LIST_OF(struct opev_counter) counters;
	unsigned modes, flags;
	double scale;
};

struct opev_event {
	const char *name, *name_without_count, *unit, *description, *formula, *approximation;
	LIST_OF(struct opev_term) terms;
	struct steps steps;
	const struct opev_doubt *doubts; /* of any value that it has */
	uint64_t period, min_period;
	enum opev_source source;
	bool is_pseudo, is_portable, should_rise;
};

/* The tracepoints of single system calls, which the kernel treats unlike the rest. */
static inline bool native_is_system_call(const struct native *native)
{
	return native->system && strcmp(native->system, "syscalls") == 0;
}

/* A plan of one event or one group is an item. Any other has items, which share its lists. */
struct opev_plan {
	struct arena arena;
	LIST_OF(struct opev_plan) items;
	const char *spec;	       /* NULL unless it is an item */
	const struct opev_diag *error; /* why an item has no events, or NULL */
	LIST_OF(struct opev_event) events;
	LIST_OF(const struct opev_diag *) warnings;
	bool is_group, lacks_memory;
	bool is_weak; /* :W, so the group may be split */
	bool in_set;
};

/* The counter's bits; for a generic event, those of the native code. False if none is known. */
bool counter_native_config(const struct opev_counter *counter, uint64_t config[CONFIG_WORDS]);
bool terms_count_alike(const struct opev_term *left, const struct opev_term *right);
/* The generic event that the counter is, or NULL. */
const struct builtin *counter_generic(const struct opev_counter *counter);

/* Either may be NULL. */
bool states_are_same(const struct state *left, const struct state *right);
/* The same for two states, apart from their longer_ns. */
bool states_have_same_marks(const struct state *left, const struct state *right);
/* Why the counter's states keep it from being opened as a plain event, or NULL. */
const char *counter_state_obstacle(const struct opev_counter *counter);

/* Whether its value takes following a state. */
static inline bool is_stateful(const struct opev_term *planned)
{
	return planned->counters.items[0].state || planned->counters.items[0].during;
}

#endif
