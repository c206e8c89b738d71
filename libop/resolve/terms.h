/* SPDX-License-Identifier: MIT */
/* The terms of pmu/.../, and the kernel's aliases, which are terms too. */
#ifndef OPEV_RESOLVE_TERMS_H
#define OPEV_RESOLVE_TERMS_H

#include "resolve/draft.h"

/* Puts the draft on a PMU, or on every instance of one. */
int choose_pmu(struct resolver *resolver, struct span name, struct place place,
	       struct draft *draft);
int read_terms(struct resolver *resolver, const struct spec *spec, struct parts *terms);
/* The term that is no field and so names the event, or NULL. */
const struct part *find_event_term(const struct pmu *pmu, const struct parts *terms);
int apply_term(struct resolver *resolver, const struct part *term, bool is_on_top,
	       struct draft *draft);
/* `given` are the user's terms, or NULL. They must fill in each FIELD=? of the alias. */
int apply_alias(struct resolver *resolver, const struct alias *alias, const struct parts *given,
		struct draft *draft);
/* Explains that the PMU has no event or field of this name, and returns -ENOENT. */
int refuse_term(struct resolver *resolver, struct span name, const struct pmu *pmu);

#endif
