/* SPDX-License-Identifier: MIT */
/* What the estimator's slices come to: a value, its bounds and its doubts. */
#include "estimate/estimator.h"

#include <math.h>
#include <stdio.h>

struct split estimate_split(const struct estimate *estimate, size_t index, enum guess guess)
{
	struct split split = estimate->splits[index];

	if (estimate->energies)
		split.counts = energy_parts(&estimate->energies[index], guess);
	return split;
}

void value_widen(struct term_value *value, struct opev_value guessed)
{
	if (guessed.status == OPEV_NOT_COUNTED)
		return;
	value->low = lesser(value->low, guessed.real);
	value->high = greater(value->high, guessed.real);
}

static bool is_wanted(const struct estimate *estimate, size_t index, int site)
{
	return site == ALL_SITES || site == estimate->term->sites.items[index];
}

void estimate_check_floor(const struct estimate *estimate, int site, struct term_value *value)
{
	for (size_t i = 0;
	     value->value.status != OPEV_NOT_COUNTED && i < estimate->term->sites.count; i++)
		if (is_wanted(estimate, i, site) && !energy_knows_floor(&estimate->energies[i]))
			value->value = not_counted(
				"the CPUs were never idle enough to tell their idle power from the "
				"work's; start the count before the load");
}

static struct split split_at(const struct estimate *estimate, int site, enum guess guess)
{
	struct split sum = { 0 };

	for (size_t i = 0; i < estimate->term->sites.count; i++) {
		const struct split split = estimate_split(estimate, i, guess);

		if (is_wanted(estimate, i, site))
			split_merge(&sum, &split);
	}
	return sum;
}

/* No sample comes in stolen time, and that model takes a missing sample for kernel mode. */
static void doubt_stolen_time(const struct by_mode *machine, struct term_value *value)
{
	static const double tolerated = 0.03;
	const double stolen = cpu_times_stolen_share(machine);
	char text[160];

	if (stolen <= tolerated)
		return;
	snprintf(
		text, sizeof(text),
		"a hypervisor stole about %.0f%% of the CPUs' working time, and estimates may take "
		"that share of the whole for kernel mode",
		100 * stolen);
	term_value_doubt(
		value,
		DOUBT("stolen-time", text,
		      "with permission to count kernel mode, opev uses a model that does not"));
}

static struct opev_value part_of(const struct split *split, struct opev_value whole, unsigned modes)
{
	const struct opev_parts parts = split_apply(split, whole);

	return parts_select(&parts, modes);
}

/* Tasks that were too brief for their clocks get bounds, and the machine's account narrows them. */
static void bound_brief_tasks(const struct by_mode *machine, struct split *split, unsigned modes,
			      struct term_value *value)
{
	static const double negligible = 0.02, tolerated = 0.2;
	const double unsure = split_unsure_share(split);

	if (unsure <= negligible)
		return;
	for (enum guess guess = GUESS_BEST; guess < GUESSES; guess++) {
		const struct split guessed = split_guess(split, machine, guess);

		value_widen(value, part_of(&guessed, value->value, modes));
	}
	*split = split_guess(split, machine, GUESS_BEST);
	if (unsure > tolerated)
		term_value_doubt(value,
				 DOUBT("brief-tasks",
				       "tasks ran so briefly that their sampling clocks may have "
				       "misjudged the modes, within the estimate's bounds",
				       "with permission to measure whole CPUs, opev samples those "
				       "after the first 50 ms"));
}

void estimator_apply(const struct estimator *estimator, const struct open_term *term,
		     const struct opev_term *planned, int site, struct term_value *value)
{
	const struct estimate *const estimate = estimator_find(estimator, term);
	const unsigned modes = opev_term_modes(planned);
	struct split split = split_at(estimate, site, GUESS_BEST);

	if (term->on_tasks && estimator->clock) {
		struct by_mode machine = estimator->times;

		by_mode_add(&machine, &estimator->times_before, -1);
		bound_brief_tasks(&machine, &split, modes, value);
		if (!mode_clock_sees_kernel(estimator->clock))
			doubt_stolen_time(&machine, value);
	}
	for (enum guess guess = GUESS_BEST; estimate->energies && guess < GUESSES; guess++) {
		const struct split guessed = split_at(estimate, site, guess);

		value_widen(value, part_of(&guessed, value->value, modes));
	}
	value->parts = split_apply(&split, value->value);
	value->value = parts_select(&value->parts, modes);
	value->error = split_error(&split, value->parts.whole, value->value);
	value->model = estimate->model;
	if (estimate->energies)
		estimate_check_floor(estimate, site, value);
}
