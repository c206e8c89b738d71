/* SPDX-License-Identifier: MIT */
/*
 * Shares out the energy of one domain, such as a package. Its floor, the power that it draws with
 * nothing running, is idle time's. The rest is the work's. It is a pure function of the slices.
 */
#ifndef OPEV_ESTIMATE_ENERGY_H
#define OPEV_ESTIMATE_ENERGY_H

#include "estimate/split.h"

/* The floor is looked for in spells of this length: a slice holds too few ticks to tell a load. */
#define SPELL_SECONDS 0.2

/* A stretch of time, or a sum of them. */
struct energy_slice {
	double joules, seconds;
	struct by_mode cpus; /* the seconds of all the domain's CPUs */
};

/* Slices are summed by the kernel's share of their busy time, in tenths. */
enum { MIXES = 11 };

/* Start with { 0 }. */
struct energy {
	struct energy_slice spell;    /* the one that is not yet complete */
	struct energy_slice quietest; /* the spells with the least load */
	struct energy_slice working;  /* all spells, each weighed by its load */
	struct energy_slice mixes[MIXES];
	struct energy_slice interval, interval_mixes[MIXES];
};

void energy_add(struct energy *energy, const struct energy_slice *slice);
/* What was learnt about the domain is kept. */
void energy_next_interval(struct energy *energy);

/* If not, the best guess is worth nothing, and only the bounds hold. */
bool energy_knows_floor(const struct energy *energy);
/* This interval's joules. */
struct by_mode energy_parts(const struct energy *energy, enum guess guess);
/* By those parts, what a second in the kernel cost, against one in user mode. */
double energy_kernel_cost(const struct energy *energy, enum guess guess);

#endif
