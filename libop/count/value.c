/* SPDX-License-Identifier: MIT */
/* Sums of values, and formulas. */
#include "resolve/plan.h"

#include <math.h>
#include <sys/param.h>

static struct opev_value not_counted(const char *reason)
{
	return (struct opev_value){ .status = OPEV_NOT_COUNTED, .reason = reason };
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

	if (!isfinite(sum.real))
		return not_counted("the sum is out of range");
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
