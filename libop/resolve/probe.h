/* SPDX-License-Identifier: MIT */
/* Events at a place that the user chooses: probes on functions, and breakpoints on addresses. */
#ifndef OPEV_RESOLVE_PROBE_H
#define OPEV_RESOLVE_PROBE_H

#include "resolve/draft.h"
#include "spec/spec.h"

/* As spec_parse(), but mem:0x10 and kprobe:f are probes too, unless a file gives such a name. */
int parse_spec(struct resolver *resolver, struct span text, struct spec *spec);

/* Leaves in `tail` the words that are modifiers. */
int resolve_probe(struct resolver *resolver, const struct spec *spec, struct span *tail,
		  struct draft *draft);

#endif
