/* SPDX-License-Identifier: MIT */
/* One event on one PMU, as far as it is known. */
#ifndef OPEV_RESOLVE_DRAFT_H
#define OPEV_RESOLVE_DRAFT_H

#include "resolve/resolver.h"

/* What is said of an event, and has no part in its bits. */
struct about {
	const char *unit, *description;
	const char *label;	   /* from a name= term, or NULL */
	const char *approximation; /* as in struct def */
	uint64_t min_period;
	enum opev_source source;
	bool is_pseudo, is_portable;
};

struct draft {
	struct core *core;
	struct pmu *pmu;       /* NULL for software events, tracepoints and formulas */
	struct span instances; /* if it has a length, every PMU with this stem counts */
	const struct def *formula;
	struct native native;
	struct about about;
	struct perf_event_attr attr; /* finish_draft() adds `config` and `modes` to it */
	uint64_t config[CONFIG_WORDS];
	uint64_t touched[CONFIG_WORDS]; /* the fields that were set on top of the native event */
	const char *filter;
	unsigned modes, term_flags;
	double scale;
	bool has_precise, wants_most_precise, is_foreign, names_its_pmu;
};

static inline bool is_on_core(const struct draft *draft)
{
	return draft->pmu == draft->core->pmu;
}

void draft_start(struct draft *draft, struct core *core);
void use_core_pmu(struct draft *draft);
void set_precision(struct draft *draft, uint64_t level);
/* Only what passes this filter, and any earlier one, counts. */
int add_filter(struct resolver *resolver, struct span filter, struct place place,
	       struct draft *draft);
int narrow_modes(struct resolver *resolver, unsigned modes, struct place place,
		 struct draft *draft);

#endif
