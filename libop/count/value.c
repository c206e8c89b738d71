/* SPDX-License-Identifier: MIT */
/* From readings to values: scaling, sums and formulas. */
#include "resolve/plan.h"

#include <math.h>
#include <sys/param.h>

/* The first number that a uint64_t cannot hold. */
#define UINT64_END 0x1p64

static struct opev_value not_counted(const char *reason)
{
	return (struct opev_value){ .status = OPEV_NOT_COUNTED, .reason = reason };
}

static struct opev_value scale_reading(struct opev_reading reading)
{
	struct opev_value value = { .is_integer = true,
				    .integer = reading.count,
				    .real = (double)reading.count,
				    .running = 1 };

	if (reading.running >= reading.enabled)
		return value;
	if (reading.running == 0)
		return not_counted("the event never got a counter");

	const long double scaled = (long double)reading.count * (long double)reading.enabled /
					   (long double)reading.running +
				   0.5L;

	value.status = OPEV_SCALED;
	value.running = (double)reading.running / (double)reading.enabled;
	value.is_integer = scaled < UINT64_END;
	value.integer = value.is_integer ? (uint64_t)scaled : 0;
	value.real = value.is_integer ? (double)value.integer : (double)scaled;
	return value;
}

/* The kinds of core take turns at a task, so their running times add up to its one enabled time. */
static struct opev_reading join_cores(const struct opev_reading *readings, size_t count)
{
	/* The counters are started and read one after another, so their clocks differ a little. */
	enum { SKEW_PARTS = 1000 };
	struct opev_reading joined = { 0 };
	size_t opened = 0;

	for (size_t i = 0; i < count; i++) {
		joined.count += readings[i].count;
		joined.running += readings[i].running;
		if (readings[i].enabled)
			joined.enabled = opened++ ? MIN(joined.enabled, readings[i].enabled)
						  : readings[i].enabled;
	}
	if (opened > 1 && joined.running >= joined.enabled - joined.enabled / SKEW_PARTS)
		joined.enabled = joined.running;
	return joined;
}

struct opev_value opev_term_value(const struct opev_term *term, const struct opev_reading *readings)
{
	const bool is_core = term->counters.items[0].flags & OPEV_COUNTER_CORE;
	struct opev_value value =
		scale_reading(is_core ? join_cores(readings, term->counters.count) : readings[0]);

	for (size_t i = 1; !is_core && i < term->counters.count; i++)
		value = opev_value_add(value, scale_reading(readings[i]));
	if (term->scale != 1) {
		value.real *= term->scale;
		value.is_integer = false;
		value.integer = 0;
	}
	return value;
}

/* A result is only as good as its worst operand. */
static struct opev_value combine(struct opev_value left, struct opev_value right, double real)
{
	if (left.status == OPEV_NOT_COUNTED || right.status == OPEV_NOT_COUNTED)
		return not_counted(left.status == OPEV_NOT_COUNTED ? left.reason : right.reason);
	return (struct opev_value){ .status = MAX(left.status, right.status),
				    .real = real,
				    .running = MIN(left.running, right.running) };
}

struct opev_value opev_value_add(struct opev_value left, struct opev_value right)
{
	struct opev_value sum = combine(left, right, left.real + right.real);

	if (sum.status != OPEV_NOT_COUNTED && left.is_integer && right.is_integer &&
	    left.integer <= UINT64_MAX - right.integer) {
		sum.is_integer = true;
		sum.integer = left.integer + right.integer;
	}
	return sum;
}

static struct opev_value operate(enum step_kind kind, struct opev_value left,
				 struct opev_value right)
{
	struct opev_value result = combine(left, right, 0);

	if (kind == STEP_ADD || result.status == OPEV_NOT_COUNTED)
		return opev_value_add(left, right);
	if (kind == STEP_DIVIDE && right.real == 0)
		return not_counted("the formula divides by zero");
	if (kind == STEP_SUBTRACT && left.is_integer && right.is_integer &&
	    left.integer >= right.integer) {
		result.is_integer = true;
		result.integer = left.integer - right.integer;
		result.real = (double)result.integer;
		return result;
	}
	result.real = kind == STEP_SUBTRACT   ? left.real - right.real
		      : kind == STEP_MULTIPLY ? left.real * right.real
					      : left.real / right.real;
	return result;
}

struct evaluation {
	const struct step *next; /* just past the step to take */
	const struct opev_value *terms;
	double elapsed;
};

/* Reads the postfix steps backwards, so the right operand comes first. */
static struct opev_value evaluate(struct evaluation *evaluation)
{
	const struct step *const step = --evaluation->next;
	const struct opev_value constant = { .real = step->kind == STEP_ELAPSED
							     ? evaluation->elapsed
							     : step->constant,
					     .running = 1 };

	if (step->kind == STEP_OPERAND)
		return evaluation->terms[step->term];
	if (step->kind == STEP_CONSTANT || step->kind == STEP_ELAPSED)
		return constant;

	const struct opev_value right = evaluate(evaluation);
	const struct opev_value result = step->kind == STEP_NEGATE
						 ? operate(STEP_SUBTRACT, constant, right)
						 : operate(step->kind, evaluate(evaluation), right);

	return isfinite(result.real) ? result : not_counted("the formula's value is out of range");
}

struct opev_value opev_event_value(const struct opev_event *event, const struct opev_value *terms,
				   double elapsed)
{
	if (!event->formula)
		return terms[0];
	return evaluate(
		&(struct evaluation){ event->steps.items + event->steps.count, terms, elapsed });
}
