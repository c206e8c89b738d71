/* SPDX-License-Identifier: MIT */
/* The syntax of formula: values. */
#ifndef OPEV_DEFS_FORMULA_H
#define OPEV_DEFS_FORMULA_H

#include "base/fault.h"

enum step_kind {
	STEP_OPERAND,
	STEP_CONSTANT,
	STEP_ELAPSED,
	STEP_NEGATE,
	STEP_ADD,
	STEP_SUBTRACT,
	STEP_MULTIPLY,
	STEP_DIVIDE,
};

struct formula_step {
	enum step_kind kind;
	double constant;
	struct span operand;
	struct place place;
};

typedef int formula_step_fn(void *user, const struct formula_step *step);

/* Gives `emit` the steps in postfix order, and stops at its first failure. */
int formula_parse(const char *text, struct place place, formula_step_fn *emit, void *user,
		  struct fault *fault);

int formula_check(const char *text, struct place place, struct fault *fault);

#endif
