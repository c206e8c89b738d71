/* SPDX-License-Identifier: MIT */
/*
 * spells CPUS
 *
 * Feeds the model of energy the slices of a made-up domain, and prints its parts as JSON. Each line
 * of the input is SECONDS WATTS USER KERNEL, the last two in busy CPUs. An empty line prints what
 * came before it, and starts another domain; "-" starts another interval.
 */
#include "estimate/energy.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SLICE_SECONDS 0.05
#define TICK_SECONDS 0.01

/* As /proc/stat does, it gives whole ticks and keeps the rest. */
static double take_ticks(double *kept, double seconds)
{
	const double taken = (double)(long)((*kept + seconds) / TICK_SECONDS + 1e-6) * TICK_SECONDS;

	*kept += seconds - taken;
	return taken;
}

static void add_spell(struct energy *energy, struct by_mode *kept, double cpus, char *line)
{
	const double seconds = strtod(line, &line), watts = strtod(line, &line);
	const double user = strtod(line, &line), kernel = strtod(line, &line);

	for (long left = (long)(seconds / SLICE_SECONDS + 0.5); left > 0; left--) {
		struct energy_slice slice = { watts * SLICE_SECONDS, .seconds = SLICE_SECONDS };

		slice.cpus.user = take_ticks(&kept->user, user * SLICE_SECONDS);
		slice.cpus.kernel = take_ticks(&kept->kernel, kernel * SLICE_SECONDS);
		slice.cpus.idle = take_ticks(&kept->idle, (cpus - user - kernel) * SLICE_SECONDS);
		energy_add(energy, &slice);
	}
}

static void print_part(const struct energy *energy, const char *name, double of_user)
{
	double low = NAN, high = NAN, joules = 0;

	for (enum guess guess = GUESSES; guess-- > GUESS_BEST;) {
		const struct by_mode parts = energy_parts(energy, guess);

		joules = parts.kernel + of_user * parts.user;
		low = lesser(low, joules);
		high = greater(high, joules);
	}
	printf("\"%s\":{\"low\":%f,\"high\":%f", name, low, high);
	if (energy_knows_floor(energy))
		printf(",\"value\":%f", joules);
	printf("},");
}

int main(int argc, char **argv)
{
	struct energy energy = { 0 };
	struct by_mode kept = { 0 };
	char line[128];

	if (argc != 2)
		return 2;
	while (fgets(line, sizeof(line), stdin)) {
		if (*line == '-') {
			energy_next_interval(&energy);
		} else if (*line != '\n') {
			add_spell(&energy, &kept, strtod(argv[1], NULL), line);
		} else {
			printf("{");
			print_part(&energy, "work", 1);
			print_part(&energy, "kernel", 0);
			printf("\"whole\":%f}\n", energy.interval.joules);
			energy = (struct energy){ 0 };
		}
	}
	return 0;
}
