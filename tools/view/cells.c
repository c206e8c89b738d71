/* SPDX-License-Identifier: MIT */
#include "tools/view/selection.h"

#include <math.h>
#include <stdlib.h>

void cells_count(struct arena *arena, struct cells *cells, const struct stack *stack, bool is_own)
{
	const size_t column = stack->labels->event->column;

	if (cells->last_stack == stack)
		return;
	cells->last_stack = stack;
	if (!cells->count || cells->items[cells->count - 1].column != column)
		LIST_ADD(arena, cells, (struct cell){ .column = column });

	struct cell *const cell = &cells->items[cells->count - 1];

	tally_add(&cell->total, stack->tally);
	if (is_own)
		tally_add(&cell->own, stack->tally);
}

static int compare_columns(const void *left, const void *right)
{
	return compare_numbers(((const struct cell *)left)->column,
			       ((const struct cell *)right)->column);
}

struct cell cells_at(const struct cells *cells, size_t column)
{
	const struct cell empty = { .column = column };
	const struct cell *const found = cells->count ? bsearch(&empty, cells->items, cells->count,
								sizeof(empty), compare_columns)
						      : NULL;

	return found ? *found : empty;
}

/* Takes the next cell if it is in `column`. */
static uint64_t take_period(const struct cells *cells, size_t *next, size_t column, bool of_total)
{
	if (*next == cells->count || cells->items[*next].column != column)
		return 0;

	const struct cell *const cell = &cells->items[(*next)++];

	return of_total ? cell->total.period : cell->own.period;
}

int cells_compare(const struct cells *left, const struct cells *right, bool by_total)
{
	int order = 0;

	for (size_t i = 0, j = 0; !order && (i < left->count || j < right->count);) {
		size_t column = i < left->count ? left->items[i].column : SIZE_MAX;

		if (j < right->count && right->items[j].column < column)
			column = right->items[j].column;
		order = compare_numbers(take_period(right, &j, column, by_total),
					take_period(left, &i, column, by_total));
	}
	return order;
}

/* Kish's effective size. */
static double equal_samples(const struct event *event, struct tally tally)
{
	const double period = (double)tally.period;

	return event->periods_vary && tally.squares > 0
		       ? fmin(period * period / tally.squares, (double)tally.samples)
		       : (double)tally.samples;
}

struct amount amount_of(const struct event *event, struct tally tally)
{
	const struct tally recorded = event->recorded;
	const struct tally typical = tally.samples ? tally : recorded;

	if (!recorded.samples)
		return (struct amount){ 0 };

	const double kept =
		(double)recorded.samples / ((double)recorded.samples + (double)event->lost);
	const double seen = event->time_off < 1 ? kept * (1 - event->time_off) : kept;

	return (struct amount){ .samples = equal_samples(event, tally),
				.events = (double)tally.period / seen,
				.step = (double)typical.period / equal_samples(event, typical) /
					seen };
}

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

/*
 * What one operand adds to the error; NAN if it has too few samples to divide by. Its samples are
 * taken to follow Poisson's distribution, apart from the others'. So each operand in turn is moved
 * by its own error, and the formula's moves add up in squares.
 */
static double error_from(struct derivation *derivation, size_t operand, struct amount amount)
{
	/* At least one, since no samples do not prove that there were no events. */
	const double error = amount.step * sqrt(fmax(amount.samples, 1));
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
