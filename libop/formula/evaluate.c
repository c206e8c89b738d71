/* SPDX-License-Identifier: MIT */
#include "formula/formula.h"

#include <math.h>
#include <sys/param.h>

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

/* Below 0, 0 or above 0. Counts past 2^53 differ where their doubles do not. */
static int compare(struct opev_value left, struct opev_value right)
{
	if (left.is_integer && right.is_integer)
		return left.integer < right.integer ? -1 : left.integer > right.integer;
	return (left.real > right.real) - (left.real < right.real);
}

/* The chosen value, which is no better than what it was chosen by. */
static struct opev_value choose(struct opev_value chosen, struct opev_value other)
{
	struct opev_value result = combine(chosen, other, chosen.real);

	if (result.status != OPEV_NOT_COUNTED) {
		result.is_integer = chosen.is_integer;
		result.integer = chosen.integer;
	}
	return result;
}

static double calculate(enum step_kind kind, struct opev_value left, struct opev_value right)
{
	const int order = compare(left, right);

	switch (kind) {
	case STEP_SUBTRACT:
		return left.real - right.real;
	case STEP_MULTIPLY:
		return left.real * right.real;
	case STEP_DIVIDE:
		return left.real / right.real;
	case STEP_AT_MOST:
		return order <= 0;
	case STEP_AT_LEAST:
		return order >= 0;
	case STEP_EQUAL:
		return order == 0;
	case STEP_UNEQUAL:
		return order != 0;
	case STEP_LESS:
		return order < 0;
	case STEP_GREATER:
		return order > 0;
	case STEP_AND:
		return left.real != 0 && right.real != 0;
	case STEP_XOR:
		return (left.real != 0) != (right.real != 0);
	default:
		return left.real != 0 || right.real != 0;
	}
}

struct opev_value value_operate(enum step_kind kind, struct opev_value left,
				struct opev_value right)
{
	struct opev_value result = combine(left, right, 0);

	if (result.status == OPEV_NOT_COUNTED)
		return result;
	if (kind == STEP_MIN || kind == STEP_MAX)
		return (compare(left, right) < 0) == (kind == STEP_MIN) ? choose(left, right)
									: choose(right, left);
	if (kind == STEP_DIVIDE && right.real == 0)
		return not_counted("the formula divides by zero");
	if (kind == STEP_ADD) {
		result = opev_value_add(left, right);
	} else if (kind == STEP_SUBTRACT && left.is_integer && right.is_integer &&
		   left.integer >= right.integer) {
		result.is_integer = true;
		result.integer = left.integer - right.integer;
		result.real = (double)result.integer;
	} else {
		result.real = calculate(kind, left, right);
	}
	return isfinite(result.real) ? result : not_counted("the formula's value is out of range");
}

static double constant_of(const struct step *step, const struct coverage *coverage)
{
	if (step->extent && coverage && coverage->counts[step->extent])
		return (double)coverage->counts[step->extent];
	if (step->extent && coverage && coverage->parts)
		return MAX(step->constant / (double)coverage->parts, 1);
	return step->constant;
}

struct opev_value formula_evaluate(struct steps steps, const struct opev_value *terms,
				   double elapsed, const struct coverage *coverage)
{
	struct opev_value stack[MAX_PENDING_VALUES];

	stack[0] = constant_value(0);
	LIST_FOR_EACH(struct step, step, &steps) {
		struct opev_value *const value = &stack[step->slot];

		if (step->kind == STEP_OPERAND)
			*value = terms[step->term];
		else if (step->kind == STEP_CONSTANT || step->kind == STEP_ELAPSED)
			*value = constant_value(
				step->kind == STEP_ELAPSED ? elapsed : constant_of(step, coverage));
		else if (step->kind == STEP_NEGATE)
			*value = value_operate(STEP_SUBTRACT, constant_value(0), *value);
		else if (step->kind != STEP_CHOOSE)
			*value = value_operate(step->kind, value[0], value[1]);
		else if (value->status != OPEV_NOT_COUNTED)
			*value = choose(value[value->real != 0 ? 1 : 2], *value);
	}
	return stack[0];
}

bool formula_is_sum(struct steps steps)
{
	/* Zero is both. */
	enum { SUM = 1 << 0, WEIGHT = 1 << 1 };
	unsigned char stack[MAX_PENDING_VALUES + 1] = { 0 };

	LIST_FOR_EACH(struct step, step, &steps) {
		const unsigned left = stack[step->slot], right = stack[step->slot + 1];
		const bool scales = step->kind == STEP_MULTIPLY || step->kind == STEP_DIVIDE;

		if (step->kind == STEP_CONSTANT && step->constant >= 0)
			stack[step->slot] = step->constant > 0 ? WEIGHT : WEIGHT | SUM;
		else if (step->kind == STEP_OPERAND)
			stack[step->slot] = SUM;
		else if (step->kind == STEP_ADD)
			stack[step->slot] = (unsigned char)(left & right);
		else if (scales && (right & WEIGHT))
			stack[step->slot] = (unsigned char)left;
		else if (step->kind == STEP_MULTIPLY && (left & WEIGHT))
			stack[step->slot] = (unsigned char)right;
		else
			return false;
	}
	return stack[0] & SUM;
}
