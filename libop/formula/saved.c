/* SPDX-License-Identifier: MIT */
/*
 * Steps as words in postfix order, which profiles keep: "$N" is operand N, "0x..." the bits of a
 * double, so that no locale or rounding touches it, and an operation is its symbol.
 */
#include "formula/formula.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct opev_formula {
	struct arena arena;
	struct steps steps;
};

static const char *word_of(enum step_kind kind)
{
	static const char *const words[STEP_ADD] = {
		[STEP_ELAPSED] = "elapsed", [STEP_NEGATE] = "negate", [STEP_CHOOSE] = "choose"
	};

	return kind < STEP_ADD ? words[kind] : step_symbol(kind);
}

void step_save(FILE *out, struct step step)
{
	uint64_t bits;

	memcpy(&bits, &step.constant, sizeof(bits));
	if (step.kind == STEP_OPERAND)
		fprintf(out, "$%zu ", step.term);
	else if (step.kind == STEP_CONSTANT)
		fprintf(out, "0x%" PRIx64 " ", bits);
	else
		fprintf(out, "%s ", word_of(step.kind));
}

static bool read_step(struct span word, size_t operand_count, struct step *step)
{
	uint64_t number;

	if (word.length && *word.start == '$') {
		if (!parse_number(span_from(word, 1), 10, &number) || number >= operand_count)
			return false;
		*step = (struct step){ .kind = STEP_OPERAND, .term = (size_t)number };
		return true;
	}
	if (parse_number(word, 0, &number)) {
		*step = (struct step){ .kind = STEP_CONSTANT };
		memcpy(&step->constant, &number, sizeof(number));
		return isfinite(step->constant);
	}
	for (int kind = STEP_ELAPSED; kind <= STEP_MAX; kind++) {
		*step = (struct step){ .kind = (enum step_kind)kind };
		if (span_equals(word, word_of(step->kind)))
			return true;
	}
	return false;
}

static int read_steps(struct opev_formula *formula, struct span text, size_t operand_count)
{
	struct fault fault = { 0 };
	struct compiler compiler = { &formula->arena, &fault, .steps = &formula->steps,
				     .terms = operand_count };
	int result = 0;
	struct step step;

	for (struct span word; result == 0 && span_next(&text, ' ', &word);)
		result = read_step(word, operand_count, &step) &&
					 step_takes(step.kind) <= steps_pending(&formula->steps)
				 ? compiler_add(&compiler, step)
				 : -EINVAL;
	return result == 0 && steps_pending(&formula->steps) != 1 ? -EINVAL : result;
}

int opev_formula_load(const char *text, size_t operand_count, struct opev_formula **out)
{
	struct opev_formula *const formula = calloc(1, sizeof(*formula));
	const int result =
		formula ? read_steps(formula, span_trim(span_of(text)), operand_count) : -ENOMEM;

	*out = result == 0 ? formula : NULL;
	if (result < 0)
		opev_formula_free(formula);
	return result;
}

void opev_formula_free(struct opev_formula *formula)
{
	if (formula)
		arena_release(&formula->arena);
	free(formula);
}

struct opev_value opev_formula_value(const struct opev_formula *formula,
				     const struct opev_value *counts, double elapsed)
{
	return formula_evaluate(formula->steps, counts, elapsed, NULL);
}
