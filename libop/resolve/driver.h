/* SPDX-License-Identifier: MIT */
/*
 * What a core: line says of the kernel's driver, where that would count something else in
 * silence.
 */
#ifndef OPEV_RESOLVE_DRIVER_H
#define OPEV_RESOLVE_DRIVER_H

#include "resolve/draft.h"

/* Turns a draft of a generic event into its native code, where the driver cannot be left to. */
int bypass_generic(struct resolver *resolver, const struct builtin *generic, struct draft *draft);

/* The modes that the core PMU can count, or sample, alone for this draft. */
unsigned core_modes(const struct resolver *resolver, const struct draft *draft);

/*
 * Refuses the filters that the driver never reads, and warns of codes that it does not
 * vouch for.
 */
int check_with_driver(struct resolver *resolver, const struct draft *draft);

#endif
