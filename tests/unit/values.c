/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct opev_value value_of(const char *line, struct opev_reading reading)
{
	struct opev_ctx *const ctx = open_context("skx", line);
	struct opev_plan *plan;

	CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, line ? "X" : "cycles", &plan), 0);

	const struct opev_value value =
		opev_term_value(opev_event_term(opev_plan_event(plan, 0), 0), &reading);

	opev_plan_free(plan);
	opev_ctx_free(ctx);
	return value;
}

static void scaling(void)
{
	const uint64_t ten_billion = 10000000000;
	struct opev_value value =
		value_of(NULL, (struct opev_reading){ ten_billion, ten_billion, ten_billion / 2 });

	CU_ASSERT(value.status == OPEV_SCALED && value.integer == 2 * ten_billion &&
		  value.running == 0.5);
	value = value_of(NULL, (struct opev_reading){ UINT64_MAX, 7, 7 });
	CU_ASSERT(value.status == OPEV_EXACT && value.is_integer && value.integer == UINT64_MAX);
	value = value_of(NULL, (struct opev_reading){ UINT64_C(1) << 63, 4, 1 });
	CU_ASSERT(!value.is_integer && value.real == 0x1p65);
	value = value_of(NULL, (struct opev_reading){ 0, 100, 0 });
	CU_ASSERT(value.status == OPEV_NOT_COUNTED && value.reason);
	value = value_of("name:X base:cycles scale:0x1p-32",
			 (struct opev_reading){ UINT64_C(1) << 32, 1, 1 });
	CU_ASSERT(value.status == OPEV_EXACT && !value.is_integer && value.real == 1);
}

static void out_of_range(void)
{
	const struct opev_reading ten = { 10, 1, 1 };
	const struct opev_value large = value_of("name:X base:cycles scale:1e307", ten);

	CU_ASSERT_EQUAL(large.status, OPEV_EXACT);
	CU_ASSERT_EQUAL(opev_value_add(large, large).status, OPEV_NOT_COUNTED);
	CU_ASSERT_EQUAL(value_of("name:X base:cycles scale:1e308", ten).status, OPEV_NOT_COUNTED);
}

static void share_of_a_mode(void)
{
	const struct opev_value value =
		value_of("name:X base:task-clock:k", (struct opev_reading){ 900, 900, 900 });

	CU_ASSERT(value.status == OPEV_NOT_COUNTED && strstr(value.reason, "estimate"));
}

static void one_kind_of_core(void)
{
	char root[PATH_MAX];
	const struct opev_opts opts = { .size = sizeof(opts), .sysroot = root };
	struct opev_ctx *ctx;
	struct opev_plan *plan;

	snprintf(root, sizeof(root), "%s/tests/count/two-kinds", getenv("SRCDIR"));
	CU_ASSERT_EQUAL_FATAL(opev_ctx_new(&opts, &ctx), 0);
	CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, "cpu_core/config=0xc0/", &plan), 0);

	const struct opev_term *const term = opev_event_term(opev_plan_event(plan, 0), 0);
	const struct opev_value value =
		opev_term_value(term, &(struct opev_reading){ 600, 1000, 600 });

	CU_ASSERT(value.status == OPEV_ESTIMATED && value.integer == 600 && value.running == 0.6);
	CU_ASSERT_EQUAL(opev_term_value(term, &(struct opev_reading){ 600, 9, 9 }).status,
			OPEV_EXACT);
	CU_ASSERT_EQUAL(opev_term_value(term, &(struct opev_reading){ 0, 9, 0 }).status,
			OPEV_NOT_COUNTED);
	opev_plan_free(plan);
	opev_ctx_free(ctx);
}

static struct opev_value whole(uint64_t count, enum opev_status status, double running)
{
	return (struct opev_value){ status, true, count, (double)count, running, "given" };
}

/* The distinct operands, in order of appearance, are worth `first`, 4 and 2; 8 seconds pass. */
static struct opev_value compute(const char *formula, struct opev_value first, size_t terms)
{
	const struct opev_value values[] = { first, whole(4, OPEV_EXACT, 1),
					     whole(2, OPEV_EXACT, 1) };
	struct opev_plan *plan;
	char text[256];

	snprintf(text, sizeof(text),
		 "name:F formula:\"%s\"\nname:a base:r1\nname:b base:r2\nname:c "
		 "base:r3\nname:also_a base:a\n"
		 "name:HALF formula:a/2 scale:10\nevent:9 name:64BIT",
		 formula);

	struct opev_ctx *const ctx = open_context("skx", text);

	CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, "F", &plan), 0);
	CU_ASSERT_EQUAL(opev_plan_count(plan), terms);

	const struct opev_value value = opev_event_value(opev_plan_event(plan, 0), values, 8);

	opev_plan_free(plan);
	opev_ctx_free(ctx);
	return value;
}

static void arithmetic(void)
{
	static const struct {
		const char *formula;
		size_t terms;
		double expected;
	} cases[] = {
		{ "a - b - c", 3, 18 },	       { "a/b/c", 3, 3 },	    { "a + b * c", 3, 32 },
		{ "(a + b) * c", 3, 56 },      { "a / elapsed", 1, 3 },	    { "-a * -.5", 1, 12 },
		{ "2-1+1e-1*10", 0, 2 },       { "a + also_a", 1, 48 },	    { "HALF + a", 1, 144 },
		{ "cpu/event=1/u/b", 2, 6 },   { "64BIT*2", 1, 48 },	    { "a/b/2", 2, 3 },
		{ "page-faults - cs", 2, 20 }, { "a * 0 + b - a", 2, -20 },
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		const struct opev_value value =
			compute(cases[i].formula, whole(24, OPEV_EXACT, 1), cases[i].terms);

		CU_ASSERT_EQUAL(value.status, OPEV_EXACT);
		CU_ASSERT_DOUBLE_EQUAL(value.real, cases[i].expected, 1e-12);
	}
}

static void worst_operand(void)
{
	struct opev_value value = compute("a / b", whole(8, OPEV_SCALED, 0.25), 2);

	CU_ASSERT(value.status == OPEV_SCALED && value.running == 0.25 && value.real == 2);
	CU_ASSERT_EQUAL(compute("a * 0", whole(8, OPEV_ESTIMATED, 1), 1).status, OPEV_ESTIMATED);
	value = compute("a + b", whole(8, OPEV_NOT_COUNTED, 0), 2);
	CU_ASSERT(value.status == OPEV_NOT_COUNTED && strcmp(value.reason, "given") == 0);
	value = compute("1 + 1 / a", whole(0, OPEV_EXACT, 1), 1);
	CU_ASSERT(value.status == OPEV_NOT_COUNTED && strstr(value.reason, "zero"));
	CU_ASSERT_EQUAL(compute("1 / (1e300 * 1e300)", whole(0, OPEV_EXACT, 1), 0).status,
			OPEV_NOT_COUNTED);
}

static void large_integers(void)
{
	const uint64_t large = (UINT64_C(1) << 60) + 1;

	CU_ASSERT_EQUAL(compute("a - b", whole(large, OPEV_EXACT, 1), 2).integer, large - 4);
	CU_ASSERT_FALSE(opev_value_add(whole(UINT64_MAX, OPEV_EXACT, 1), whole(1, OPEV_EXACT, 1))
				.is_integer);
}

CU_TestInfo value_tests[] = {
	{ "scaling does not overflow, and never running gives no number", scaling },
	{ "a scale or a sum that overflows gives no number", out_of_range },
	{ "a whole count is not passed off as one mode's share", share_of_a_mode },
	{ "a count is not scaled for time on another kind of core", one_kind_of_core },
	{ "formulas have known answers, and each operand is one counter", arithmetic },
	{ "a result is as good as its worst operand", worst_operand },
	{ "sums and differences of counts are not rounded", large_integers },
	CU_TEST_INFO_NULL,
};
