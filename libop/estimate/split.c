/* SPDX-License-Identifier: MIT */
#include "estimate/split.h"

#include <math.h>

static double total_of(const struct by_mode *amounts)
{
	return amounts->user + amounts->kernel + amounts->idle;
}

static void add_times(struct by_mode *sum, const struct by_mode *more, double factor)
{
	sum->user += more->user * factor;
	sum->kernel += more->kernel * factor;
	sum->idle += more->idle * factor;
}

void measure_add(struct measure *sum, const struct measure *more)
{
	add_times(&sum->weights, &more->weights, 1);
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
	if (weight > 0) {
		add_times(&split->counts, &measure->weights, split->waiting / weight);
		if (measure->samples > 0)
			split->spread += split->waiting * split->waiting / measure->samples;
		split->waiting = 0;
	}
}

void split_merge(struct split *sum, const struct split *more)
{
	add_times(&sum->counts, &more->counts, 1);
	sum->waiting += more->waiting;
	sum->too_soon += more->too_soon;
	sum->spoiled += more->spoiled;
	sum->spread += more->spread;
	sum->evidence += more->evidence;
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
