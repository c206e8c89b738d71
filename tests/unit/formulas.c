/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TERMS = 4 };

/* The operand rN counts N. r9 is scaled, and r8 was not counted. */
static struct opev_value evaluate(const char *formula, size_t *term_count)
{
	struct opev_value terms[MOST_TERMS];
	const struct opev_term *term;
	struct opev_plan *plan;
	char line[4096];

	snprintf(line, sizeof(line),
		 "name:F formula:\"%s\"\nname:if base:r7\nname:min base:r6\nname:a<b base:r5",
		 formula);

	struct opev_ctx *const ctx = open_context("riscv/sbi", line);

	if (opev_resolve(ctx, "F", &plan) < 0)
		printf("# %s: %s\n", formula, opev_ctx_error(ctx)->message);
	CU_ASSERT_PTR_NOT_NULL_FATAL(plan);

	const struct opev_event *const event = opev_plan_event(plan, 0);

	for (*term_count = 0; (term = opev_event_term(event, *term_count)); ++*term_count) {
		struct perf_event_attr attr;

		opev_counter_attr(opev_term_counter(term, 0), &attr, sizeof(attr));
		terms[*term_count] =
			opev_term_value(term, &(struct opev_reading){ attr.config, 2,
								      attr.config == 8	 ? 0
								      : attr.config == 9 ? 1
											 : 2 });
	}

	const struct opev_value value = opev_event_value(event, terms, 10);

	opev_plan_free(plan);
	opev_ctx_free(ctx);
	return value;
}

static void known_answers(void)
{
	static const struct {
		const char *formula;
		double value;
		size_t terms;
		enum opev_status status;
	} cases[] = {
		{ "min(r3, r2) + MAX(r1, r3, 2)", 5, 3, OPEV_EXACT },
		{ "r1 + r2 if r3 > r2 else r3 * 5", 3, 3, OPEV_EXACT },
		{ "1 if r1 >= 2 else 2 if r1 != 1 else 3", 3, 1, OPEV_EXACT },
		{ "(r1 < 2) + 2 * (r1 <= 0) + 4 * (r1 == 1)", 5, 1, OPEV_EXACT },
		{ "r1 > 0 | r1 > 5 & r1 > 9", 1, 1, OPEV_EXACT },
		{ "r1 ^ r2", 0, 2, OPEV_EXACT },
		{ "-elapsed if r1 else 0", -10, 1, OPEV_EXACT },
		/* A dead branch costs no counter, and is not looked up. */
		{ "NO_SUCH if #smt_on else r2", 2, 1, OPEV_EXACT },
		{ "r3 if #num_cpus * 2 - 2 == 0 else NO_SUCH", 3, 1, OPEV_EXACT },
		{ "NO_SUCH if has_event(NO_SUCH) else has_event(r1) + source_count(r1)", 2, 0,
		  OPEV_EXACT },
		{ "has_event(no/such/) & no/such/ > 0", 0, 0, OPEV_EXACT },
		/* Only the condition and the branch that is taken decide the status. */
		{ "r1 / 0 + r8 if r1 > 1 else r2", 2, 3, OPEV_EXACT },
		{ "r1 if r9 else r2", 1, 3, OPEV_SCALED },
		{ "min(r1, r9)", 1, 2, OPEV_SCALED },
		{ "1 if r8 else 2", 0, 1, OPEV_NOT_COUNTED },
		{ "max(r1, r8)", 0, 2, OPEV_NOT_COUNTED },
		{ "r1 if 1 / 0 else r2", 0, 2, OPEV_NOT_COUNTED },
		/* Names that were allowed before the language had these words. */
		{ "if + min + a<b", 18, 3, OPEV_EXACT },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		size_t terms;
		const struct opev_value value = evaluate(cases[i].formula, &terms);
		const bool is_right = value.real == cases[i].value && terms == cases[i].terms &&
				      value.status == cases[i].status;

		if (!is_right)
			printf("# %s is %g, from %zu terms\n", cases[i].formula, value.real, terms);
		CU_ASSERT(is_right);
	}
}

/*
 * Writes a random formula, and works out its value. A number is settled early, and an event
 * late.
 */
static double invent(FILE *out, unsigned *seed, int depth)
{
	const int choice = rand_r(seed) % (depth ? 8 : 2), number = rand_r(seed) % 4;

	if (choice < 2) {
		fprintf(out, "%s%d", choice ? "r" : "", number);
		return number;
	}

	static const char *const joints[] = { " + ", " - ", " < ", " & ", ", ", " if " };

	fputs(choice == 6 ? "max(" : "(", out);

	const double left = invent(out, seed, depth - 1);

	fputs(joints[choice - 2], out);

	const double right = invent(out, seed, depth - 1);

	fputs(choice == 7 ? " else " : "", out);

	const double last = choice == 7 ? invent(out, seed, depth - 1) : 0;
	const double values[] = { left + right,
				  left - right,
				  left < right,
				  left != 0 && right != 0,
				  left > right ? left : right,
				  right != 0 ? left : last };

	fputc(')', out);
	return values[choice - 2];
}

static void random_formulas(void)
{
	unsigned seed = 1;

	for (int i = 0; i < 300; i++) {
		char formula[2048];
		FILE *const out = fmemopen(formula, sizeof(formula), "w");
		const double expected = invent(out, &seed, 4);
		size_t terms;

		fclose(out);
		if (evaluate(formula, &terms).real != expected) {
			printf("# %s is not %g\n", formula, expected);
			CU_FAIL("a wrong value");
		}
	}
}

CU_TestInfo formula_tests[] = {
	{ "functions, choices and comparisons give known answers", known_answers },
	{ "settling early changes no value", random_formulas },
	CU_TEST_INFO_NULL,
};
