/* SPDX-License-Identifier: MIT */
/* Formulas as steps: made once from their text, and taken for each reading. */
#ifndef OPEV_FORMULA_FORMULA_H
#define OPEV_FORMULA_FORMULA_H

#include "spec/formula.h"

#include <stdio.h>

enum { MAX_PENDING_VALUES = 512 };

/* The facts that count parts of the machine. Each lies inside the one before. */
enum extent {
	EXTENT_PACKAGES = 1,
	EXTENT_DIES,
	EXTENT_CORES,
	EXTENT_CPUS,
	EXTENTS,
	EXTENT_NONE = 0
};

/* What a value covers, if less than the machine. All zeros is the whole. */
struct coverage {
	size_t counts[EXTENTS]; /* of a set of CPUs */
	size_t parts;		/* or else it is one of so many equal ones */
};

struct step {
	enum step_kind kind;
	unsigned slot; /* where on the stack its operands start, and its value goes */
	size_t term;
	double constant;
	enum extent extent; /* that the constant counts, for the whole machine */
};

/* In postfix order. */
struct steps {
	struct step *items;
	size_t count;
};

/* Makes the steps of one event, from its formula and from those that it uses. */
struct compiler {
	struct arena *arena;
	struct fault *fault;
	struct steps *steps;
	struct place place;
	size_t terms; /* how many the steps use */
	size_t work;  /* steps added, even those that were then settled */
	bool in_condition;
};

/* What names mean is for the caller to say. Both calls may fail with a negative errno. */
struct operands {
	/* Adds the steps of a name, with compiler_add() or formula_compile(). */
	int (*add)(void *user, const struct node *name);
	/* Returns the answer to has_event() or source_count(). */
	int (*ask)(void *user, const struct node *question);
	void *user;
};

/*
 * Adds the steps of a formula times `scale`. What is known beforehand is settled here, so the
 * names in a branch that cannot be taken are never asked for.
 */
int formula_compile(struct compiler *compiler, const char *text, struct place place, double scale,
		    const struct operands *operands);
int compiler_add(struct compiler *compiler, struct step step);
/* Adds a step to the text that opev_formula_load() reads. */
void step_save(FILE *out, struct step step);

/* `coverage` may be NULL. */
struct opev_value formula_evaluate(struct steps steps, const struct opev_value *terms,
				   double elapsed, const struct coverage *coverage);
/* Whether it only adds its operands up, each with a constant weight that is not negative. */
bool formula_is_sum(struct steps steps);
/* One step that takes two values. */
struct opev_value value_operate(enum step_kind kind, struct opev_value left,
				struct opev_value right);

/* How many values the steps leave on the stack, and how many a step takes off it. */
static inline unsigned steps_pending(const struct steps *steps)
{
	return steps->count ? steps->items[steps->count - 1].slot + 1 : 0;
}

static inline unsigned step_takes(enum step_kind kind)
{
	return kind >= STEP_ADD ? 2 : kind == STEP_CHOOSE ? 3 : kind == STEP_NEGATE;
}

static inline struct opev_value not_counted(const char *reason)
{
	return (struct opev_value){ .status = OPEV_NOT_COUNTED, .reason = reason };
}

static inline struct opev_value constant_value(double number)
{
	return (struct opev_value){ .real = number, .running = 1 };
}

#endif
