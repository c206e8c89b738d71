/* SPDX-License-Identifier: MIT */
#include "estimate/split.h"

#include "support/file.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double total_of(const struct by_mode *amounts)
{
	return amounts->user + amounts->kernel + amounts->idle;
}

void by_mode_add(struct by_mode *sum, const struct by_mode *more, double factor)
{
	sum->user += more->user * factor;
	sum->kernel += more->kernel * factor;
	sum->idle += more->idle * factor;
	sum->stolen += more->stolen * factor;
}

void measure_add(struct measure *sum, const struct measure *more)
{
	by_mode_add(&sum->weights, &more->weights, 1);
	sum->evidence += more->evidence;
	sum->spoiled |= more->spoiled;
}

void split_add_slice(struct split *split, double count, const struct measure *measure)
{
	const double weight = total_of(&measure->weights);

	if (measure->spoiled) {
		split->spoiled += count;
		return;
	}
	split->waiting += count;
	split->too_soon = measure->too_soon ? split->waiting : 0;
	split->evidence += measure->evidence;
	split->unsure += measure->unsure;
	if (weight > 0) {
		by_mode_add(&split->counts, &measure->weights, split->waiting / weight);
		if (measure->samples > 0)
			split->spread += split->waiting * split->waiting / measure->samples;
		split->waiting = 0;
	}
}

void split_merge(struct split *sum, const struct split *more)
{
	by_mode_add(&sum->counts, &more->counts, 1);
	sum->waiting += more->waiting;
	sum->too_soon += more->too_soon;
	sum->spoiled += more->spoiled;
	sum->spread += more->spread;
	sum->ran += more->ran;
	sum->unsure += more->unsure;
	sum->evidence += more->evidence;
}

double split_unsure_share(const struct split *split)
{
	return split->ran > 0 ? lesser(split->unsure / split->ran, 1) : 0;
}

/* The most of the tasks' time that so many ticks of the machine can stand for. */
static double most_share(const struct split *split, double ticks, enum guess guess)
{
	static const double deviations = 3;
	const double chance = guess == GUESS_BEST ? 0 : deviations * __builtin_sqrt(ticks + 1);

	return (ticks + chance) * cpu_times_tick_seconds() / split->ran;
}

struct split split_guess(const struct split *split, const struct by_mode *machine, enum guess guess)
{
	/* An account that has too few ticks, or misses the tasks, as a container's may, is no use.
	 */
	static const double least_ticks = 20, least_seen = 0.9, deviations = 2;
	const double total = total_of(&split->counts), ticks = machine->user + machine->kernel;
	struct split guessed = *split;

	if (total <= 0)
		return guessed;

	const double sampled = clamp(split->counts.kernel / total, 0, 1);
	const double unsure = split_unsure_share(split);
	const double chance =
		deviations * __builtin_sqrt(sampled * (1 - sampled) * split->spread) / total;
	/* What no clock sees, a task's start and its exit, is mostly in the kernel. */
	const double least = sampled - unsure - chance, most = sampled + 2 * unsure + chance;
	double kernel = guess == GUESS_BEST ? sampled : guess_is_kernel(guess) ? most : least;

	if (ticks >= least_ticks && most_share(split, ticks, GUESS_BEST) >= least_seen)
		kernel = greater(lesser(kernel, most_share(split, machine->kernel, guess)),
				 1 - most_share(split, machine->user, guess));
	guessed.counts.kernel = total * clamp(clamp(kernel, least, most), 0, 1);
	guessed.counts.user = total - guessed.counts.kernel;
	return guessed;
}

static struct opev_parts no_parts(struct opev_value whole, const char *reason)
{
	const struct opev_value none = { .status = OPEV_NOT_COUNTED,
					 .running = whole.running,
					 .reason = reason };

	return (struct opev_parts){ whole, none, none, none };
}

/* Moves `share` of the whole out of `rest`, but no more than is there. */
static struct opev_value take(struct opev_value *rest, struct opev_value whole, double share)
{
	struct opev_value part = *rest;
	const double wanted = share > 0 ? whole.real * share : 0;

	if (wanted < rest->real) {
		part.integer = whole.is_integer ? (uint64_t)(wanted + 0.5) : 0;
		part.real = whole.is_integer ? (double)part.integer : wanted;
	}
	rest->integer -= part.integer;
	rest->real = whole.is_integer ? (double)rest->integer : rest->real - part.real;
	return part;
}

struct opev_parts split_apply(const struct split *split, struct opev_value whole)
{
	/* Evidence is a sum of fractions, which may fall just short of 1. */
	static const double enough = 0.999;
	/* Up to this much of the count may be shared out like the rest, unobserved. */
	static const double most_spoiled = 0.02;
	const double total = total_of(&split->counts);
	struct opev_parts parts = { .whole = whole, .kernel = whole };

	if (whole.status == OPEV_NOT_COUNTED)
		return no_parts(whole, whole.reason);
	parts.kernel.status = OPEV_ESTIMATED;
	if (whole.real == 0) {
		parts.user = parts.idle = parts.kernel;
		return parts;
	}
	if (split->spoiled > most_spoiled * (total + split->spoiled))
		return no_parts(whole, "samples of the mode were lost or throttled; "
				       "try again on a quieter machine");
	if (split->evidence < enough || total <= 0 ||
	    split->too_soon > (total + split->waiting) / 2)
		return no_parts(whole, "too few samples of the mode for an estimate; "
				       "measure more work, or use a longer interval");
	parts.idle = take(&parts.kernel, whole, split->counts.idle / total);
	parts.user = take(&parts.kernel, whole, split->counts.user / total);
	return parts;
}

struct opev_value parts_select(const struct opev_parts *parts, unsigned modes)
{
	if (!(modes & OPEV_MODE_KERNEL))
		return parts->user;
	if (!(modes & OPEV_MODE_USER))
		return parts->kernel;
	return opev_value_add(parts->user, parts->kernel);
}

double split_error(const struct split *split, struct opev_value whole, struct opev_value part)
{
	const double total = total_of(&split->counts);

	if (split->spread <= 0 || total <= 0 || whole.real <= 0 || whole.status != OPEV_EXACT)
		return NAN;

	const double share = part.real / whole.real;

	return whole.real * __builtin_sqrt(share * (1 - share) * split->spread / (total * total));
}

/* The columns of a cpuN line. A guest's time is inside USER and NICE already. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, COLUMNS };

enum { TICKS_NEEDED = 5 };

const char *cpu_times_read(struct arena *arena)
{
	const char *const text = file_read_text(arena, CPU_TIMES_FILE);

	return text ? text : "";
}

static struct by_mode parse_columns(const char *text)
{
	double ticks[COLUMNS] = { 0 };

	for (size_t i = 0; i < COLUMNS && *text == ' '; i++) {
		char *end;

		ticks[i] = (double)strtoull(text, &end, 10);
		text = end;
	}
	return (struct by_mode){ .user = ticks[USER] + ticks[NICE],
				 .kernel = ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ],
				 .idle = ticks[IDLE] + ticks[IOWAIT] + ticks[STEAL],
				 .stolen = ticks[STEAL] };
}

/* The kernel's idle time can step back a little. */
static double advance(double *total, double now)
{
	const double step = now > *total ? now - *total : 0;

	*total += step;
	return step;
}

void cpu_times_measure(const char *stat, const struct ids *cpus, struct by_mode *totals,
		       struct measure *measures)
{
	static const char label[] = "\ncpu";

	memset(measures, 0, cpus->count * sizeof(*measures));
	while ((stat = strstr(stat, label))) {
		char *columns;

		stat += strlen(label);
		if (!isdigit((unsigned char)*stat))
			continue;

		const ssize_t at = ids_find(cpus, (int)strtol(stat, &columns, 10));

		if (at < 0)
			continue;

		const struct by_mode now = parse_columns(columns);
		struct by_mode *const weights = &measures[at].weights;

		weights->user = advance(&totals[at].user, now.user);
		weights->kernel = advance(&totals[at].kernel, now.kernel);
		weights->idle = advance(&totals[at].idle, now.idle);
		measures[at].evidence = total_of(weights) / TICKS_NEEDED;
	}
}

struct by_mode cpu_times_total(const struct ids *cpus)
{
	struct arena arena = { 0 };
	const char *const stat = cpu_times_read(&arena);
	const size_t count = cpus ? cpus->count : 0;
	struct by_mode *const totals = arena_alloc(&arena, count * sizeof(*totals));
	struct measure *const measures = arena_alloc(&arena, count * sizeof(*measures));
	/* The first line is the sum of all CPUs. */
	struct by_mode sum = parse_columns(cpus ? "" : stat + strcspn(stat, " "));

	if (count && totals && measures) {
		cpu_times_measure(stat, cpus, totals, measures);
		for (size_t i = 0; i < count; i++)
			by_mode_add(&sum, &totals[i], 1);
	}
	arena_release(&arena);
	return sum;
}

double cpu_times_tick_seconds(void)
{
	return 1 / (double)sysconf(_SC_CLK_TCK);
}

double cpu_times_stolen_share(const struct by_mode *ticks)
{
	return ticks->stolen < TICKS_NEEDED
		       ? 0
		       : ticks->stolen / (ticks->stolen + ticks->user + ticks->kernel);
}
