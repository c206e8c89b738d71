/* SPDX-License-Identifier: MIT */
/* Events at a place that the user chooses: probes on functions, and breakpoints on addresses. */
#ifndef OPEV_RESOLVE_PROBE_H
#define OPEV_RESOLVE_PROBE_H

#include "resolve/draft.h"
#include "spec/spec.h"

/* Whether the spec starts as uprobe:, uretprobe:, kprobe:, kretprobe: or mem: does. */
bool is_probe(const struct spec *spec, const struct core *core);

/* Leaves in `tail` the words that are modifiers. */
int resolve_probe(struct resolver *resolver, const struct spec *spec, struct span *tail,
		  struct draft *draft);

#endif
