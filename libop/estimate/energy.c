/* SPDX-License-Identifier: MIT */
#include "estimate/energy.h"

#include <math.h>
#include <string.h>

/* The step of /proc/stat. */
#define TICK_SECONDS 0.01

/* What the bounds assume. docs/estimates.md gives the reasons. */
#define MOST_WATTS_PER_CPU 100.0 /* that one busy CPU adds */
#define MOST_BEND 4.0		 /* the first CPUs' watts, against the later ones' */
#define NEARLY_IDLE 0.03	 /* the share of the CPUs up to which that holds */
#define MOST_MODE_COST 3.0	 /* one mode's power, against the other's */
#define FLOOR_DRIFT 0.02

static double busy_of(const struct energy_slice *slice)
{
	return slice->cpus.user + slice->cpus.kernel;
}

/* In busy CPUs. */
static double load_of(const struct energy_slice *slice)
{
	return slice->seconds > 0 ? busy_of(slice) / slice->seconds : 0;
}

static double watts_of(const struct energy_slice *slice)
{
	return slice->seconds > 0 ? slice->joules / slice->seconds : 0;
}

static void add_to(struct energy_slice *sum, const struct energy_slice *slice, double weight)
{
	sum->joules += slice->joules * weight;
	sum->seconds += slice->seconds * weight;
	by_mode_add(&sum->cpus, &slice->cpus, weight);
}

/* Spells a tick apart are pooled: those with no tick alone would hide a light, steady load. */
static void end_spell(struct energy *energy)
{
	static const double alike = 1.5, slack = 1.2 * TICK_SECONDS / SPELL_SECONDS;
	const double load = load_of(&energy->spell), least = load_of(&energy->quietest);

	if (energy->quietest.seconds == 0 || least > alike * load + slack)
		energy->quietest = energy->spell;
	else if (load <= alike * least + slack)
		add_to(&energy->quietest, &energy->spell, 1);
	add_to(&energy->working, &energy->spell, load);
	energy->spell = (struct energy_slice){ 0 };
}

void energy_add(struct energy *energy, const struct energy_slice *slice)
{
	if (busy_of(slice) > 0) {
		const size_t mix =
			(size_t)((MIXES - 1) * slice->cpus.kernel / busy_of(slice) + 0.5);

		add_to(&energy->mixes[mix], slice, 1);
		add_to(&energy->interval_mixes[mix], slice, 1);
	}
	add_to(&energy->interval, slice, 1);
	add_to(&energy->spell, slice, 1);
	/* With no ticks at all, the load is not known. */
	if (energy->spell.seconds > SPELL_SECONDS - TICK_SECONDS &&
	    busy_of(&energy->spell) + energy->spell.cpus.idle > 0)
		end_spell(energy);
}

void energy_next_interval(struct energy *energy)
{
	energy->interval = (struct energy_slice){ 0 };
	memset(energy->interval_mixes, 0, sizeof(energy->interval_mixes));
}

struct watts {
	double low, best, high;
};

/*
 * Power never falls as the load rises, so the quietest spells give the most that the floor can be.
 * The line from the working spells through them gives the best guess, but real curves bend.
 */
static struct watts find_floor(const struct energy *energy)
{
	static const double least_rise = 0.1;
	const struct energy_slice *const quiet = &energy->quietest;

	if (quiet->seconds == 0)
		return (struct watts){ .high = INFINITY };

	const double watts = watts_of(quiet), load = load_of(quiet);
	const double rise = load_of(&energy->working) - load;
	const bool has_slope = rise >= greater(load, least_rise);
	const double slope = has_slope ? greater(watts_of(&energy->working) - watts, 0) / rise : 0;
	const double steepest = has_slope && busy_of(quiet) <= NEARLY_IDLE * quiet->cpus.idle
					? lesser(MOST_BEND * slope, MOST_WATTS_PER_CPU)
					: MOST_WATTS_PER_CPU;
	const double most_load = load + TICK_SECONDS / 2 / quiet->seconds;
	const double low = greater(watts * (1 - FLOOR_DRIFT) - steepest * most_load, 0);

	return (struct watts){ low, greater(watts - slope * load, low), watts * (1 + FLOOR_DRIFT) };
}

bool energy_knows_floor(const struct energy *energy)
{
	/* Of the power at work. */
	static const double widest = 0.25;
	const struct watts floor = find_floor(energy);

	return floor.high - floor.low <= widest * greater(watts_of(&energy->working), floor.best);
}

static double guess_floor(const struct energy *energy, enum guess guess)
{
	const struct watts floor = find_floor(energy);

	return guess == GUESS_BEST ? floor.best : guess_is_idle(guess) ? floor.high : floor.low;
}

static double work_of(const struct energy_slice *slice, double floor)
{
	return slice->seconds > 0 ? greater(slice->joules - floor * slice->seconds, 0) : 0;
}

/* Fits a line to the watts of a busy CPU against the mix. It is 1 if the mix hardly varied. */
static double fit_kernel_cost(const struct energy *energy, double floor)
{
	static const double least_seconds = 0.3, least_variance = 0.01;
	double busy = 0, kernel = 0, work = 0, squares = 0, products = 0;

	for (const struct energy_slice *mix = energy->mixes; mix < energy->mixes + MIXES; mix++) {
		const double share = busy_of(mix) > 0 ? mix->cpus.kernel / busy_of(mix) : 0;

		busy += busy_of(mix);
		kernel += mix->cpus.kernel;
		work += work_of(mix, floor);
		squares += share * mix->cpus.kernel;
		products += share * work_of(mix, floor);
	}
	if (busy < least_seconds)
		return 1;

	const double mean = kernel / busy, variance = squares / busy - mean * mean;

	if (variance < least_variance)
		return 1;

	const double slope = (products - mean * work) / busy / variance;
	const double user_watts = work / busy - slope * mean;

	return user_watts > 0 ? clamp(1 + slope / user_watts, 1 / MOST_MODE_COST, MOST_MODE_COST)
			      : 1;
}

static double guess_kernel_cost(const struct energy *energy, enum guess guess)
{
	if (guess == GUESS_BEST)
		return fit_kernel_cost(energy, guess_floor(energy, guess));
	return guess_is_kernel(guess) ? MOST_MODE_COST : 1 / MOST_MODE_COST;
}

/* Of the work. A slice in one mode gives that mode all its work, whatever the cost. */
static double kernel_share(const struct energy *energy, enum guess guess)
{
	const double floor = guess_floor(energy, guess), cost = guess_kernel_cost(energy, guess);
	double all = 0, kernel = 0;

	for (size_t i = 0; i < MIXES; i++) {
		const struct energy_slice *const mix = &energy->interval_mixes[i];
		const double work = work_of(mix, floor), weight = cost * mix->cpus.kernel;

		all += work;
		kernel += work > 0 ? work * weight / (weight + mix->cpus.user) : 0;
	}

	const double busy = busy_of(&energy->interval), ticks = busy / TICK_SECONDS;
	const double share = all > 0	? kernel / all
			     : busy > 0 ? energy->interval.cpus.kernel / busy
					: 0;
	/* The ticks only sample the modes. */
	const double chance =
		(__builtin_sqrt(ticks * share * greater(1 - share, 0)) + 1) / (ticks + 1);

	if (guess == GUESS_BEST)
		return share;
	return clamp(guess_is_kernel(guess) ? share + chance : share - chance, 0, 1);
}

struct by_mode energy_parts(const struct energy *energy, enum guess guess)
{
	const bool is_unseen = guess == GUESS_BEST && busy_of(&energy->interval) == 0;
	const double work = is_unseen ? 0 : work_of(&energy->interval, guess_floor(energy, guess));
	const double kernel = work * kernel_share(energy, guess);

	return (struct by_mode){ work - kernel, kernel, .idle = energy->interval.joules - work };
}

double energy_kernel_cost(const struct energy *energy, enum guess guess)
{
	static const double least_seconds = 5 * TICK_SECONDS;
	const struct by_mode joules = energy_parts(energy, guess), *const cpus =
									   &energy->interval.cpus;

	if (lesser(cpus->user, cpus->kernel) < least_seconds || joules.user <= 0)
		return guess_kernel_cost(energy, guess);
	return clamp(joules.kernel / cpus->kernel / (joules.user / cpus->user), 1 / MOST_MODE_COST,
		     MOST_MODE_COST);
}
