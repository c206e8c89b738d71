/* SPDX-License-Identifier: MIT */
/*
 * The samples of each operand are taken to follow Poisson's distribution, apart from the others.
 * Each operand in turn is moved by its own error, and the formula's moves add up in squares.
 */
#include "tools/report/derive.h"

#include <math.h>
#include <stdio.h>

enum {
	LEAST_SAMPLES = 20,
	/* A divisor that is no more errors from 0 than this leaves the value unbounded. */
	SAFE_ERRORS = 3,
};

static const char too_few[] = "too few samples";

struct derivation {
	const struct formula *formula;
	double seconds;
	struct opev_value counts[PERFDATA_MAX_OPERANDS];
};

static struct opev_value evaluate(const struct derivation *derivation)
{
	return opev_formula_value(derivation->formula->loaded, derivation->counts,
				  derivation->seconds);
}

/* The formula's value with another count for one operand, or NAN. */
static double value_with(struct derivation *derivation, size_t operand, double count)
{
	const double kept = derivation->counts[operand].real;

	derivation->counts[operand].real = count;

	const struct opev_value value = evaluate(derivation);

	derivation->counts[operand].real = kept;
	return value.status == OPEV_NOT_COUNTED ? NAN : value.real;
}

/* What one operand adds to the error; NAN if it has too few samples to divide by. */
static double error_from(struct derivation *derivation, size_t operand, struct amount amount)
{
	/* At least one, since no samples do not prove that there were no events. */
	const double error = amount.step * sqrt(fmax((double)amount.samples, 1));
	const double low = fmax(amount.events - error, 0), high = amount.events + error;

	if (isnan(value_with(derivation, operand, fmax(amount.events - SAFE_ERRORS * error, 0))))
		return NAN;
	if (error == 0)
		return 0;
	return (value_with(derivation, operand, high) - value_with(derivation, operand, low)) /
	       (high - low) * error;
}

static struct derived absent(const char *reason, uint64_t samples)
{
	return (struct derived){ NAN, NAN, reason, samples };
}

struct derived derive(const struct profile *profile, const struct formula *formula,
		      const struct tally *tallies)
{
	struct derivation derivation;
	struct amount amounts[PERFDATA_MAX_OPERANDS];
	struct derived derived = { 0 };

	derivation.formula = formula;
	derivation.seconds = profile->formula_seconds;
	for (size_t i = 0; i < formula->operand_count; i++) {
		amounts[i] = amount_of(formula->operands[i], tallies[i]);
		derived.samples += tallies[i].samples;
		derivation.counts[i] = (struct opev_value){ .status = OPEV_ESTIMATED,
							    .real = amounts[i].events,
							    .running = 1 };
	}
	if (formula->file_count != profile->file_count)
		return absent("not every file has this definition", derived.samples);
	for (size_t i = 0; i < formula->operand_count; i++)
		if (formula->operands[i]->time_off >= 1)
			return absent("an operand never got a counter", derived.samples);
	if (derived.samples < LEAST_SAMPLES)
		return absent(too_few, derived.samples);

	const struct opev_value value = evaluate(&derivation);

	if (value.status == OPEV_NOT_COUNTED)
		return absent(value.reason, derived.samples);
	derived.value = value.real;
	for (size_t i = 0; i < formula->operand_count; i++)
		derived.error = hypot(derived.error, error_from(&derivation, i, amounts[i]));
	return isfinite(derived.error) ? derived : absent(too_few, derived.samples);
}

struct derived derive_from_cells(const struct profile *profile, const struct formula *formula,
				 const struct cells *cells, bool by_total)
{
	struct tally tallies[PERFDATA_MAX_OPERANDS];

	for (size_t i = 0; i < formula->operand_count; i++) {
		const struct cell cell = cells_at(cells, formula->operands[i]->column);

		tallies[i] = by_total ? cell.total : cell.own;
	}
	return derive(profile, formula, tallies);
}

struct derived_text derived_text(struct derived derived)
{
	enum { MOST_DECIMALS = 6 };
	struct derived_text text = { "-", "" };

	if (derived.reason)
		return text;

	/* Two digits of the error. */
	const double scale = derived.error > 0 ? derived.error : fabs(derived.value) / 100;
	const int decimals = scale > 0 ? (int)fmax(1 - floor(log10(scale)), 0) : 0;

	if (decimals > MOST_DECIMALS || fmax(fabs(derived.value), derived.error) >= 1e9) {
		snprintf(text.value, sizeof(text.value), "%.3g", derived.value);
		snprintf(text.error, sizeof(text.error), "±%.1g", derived.error);
	} else {
		snprintf(text.value, sizeof(text.value), "%.*f", decimals, derived.value);
		snprintf(text.error, sizeof(text.error), "±%.*f", decimals, derived.error);
	}
	return text;
}
