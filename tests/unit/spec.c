/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include <errno.h>
#include <opev-spec.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void parts_of_specs(void)
{
	struct opev_spec *list;

	CU_ASSERT_EQUAL_FATAL(
		opev_spec_parse("skx::A.b:100:c=0x2:uP, cpu/x, name='a,/b'/k,{a, p/q,r/}:D,"
				"uprobe:/lib/c.so.6:f",
				0, &list),
		0);

	const struct opev_spec *const named = list->members[0], *const terms = list->members[1];
	const struct opev_spec *const group = list->members[2], *const probe = list->members[3];

	CU_ASSERT_FATAL(probe && !list->members[4]);
	CU_ASSERT(named->kind == OPEV_SPEC_NAMED && !strcmp(named->prefix, "skx") &&
		  !strcmp(named->head, "A"));
	CU_ASSERT_EQUAL(named->words[0]->flags, OPEV_PART_AFTER_DOT);
	CU_ASSERT(named->words[1]->flags == (OPEV_PART_COUNT | OPEV_PART_NUMBER) &&
		  named->words[1]->number == 100);
	CU_ASSERT(!strcmp(named->words[2]->name, "c") && named->words[2]->number == 2 &&
		  named->words[2]->column == 14);
	CU_ASSERT(named->words[3]->flags == OPEV_PART_LETTERS && !named->words[4]);
	CU_ASSERT(terms->kind == OPEV_SPEC_TERMS && terms->column == 24 && !terms->terms[0]->value);
	CU_ASSERT_STRING_EQUAL(terms->terms[1]->value, "a,/b");
	CU_ASSERT_STRING_EQUAL(terms->words[0]->text, "k");
	CU_ASSERT(group->kind == OPEV_SPEC_GROUP && !group->members[2]);
	CU_ASSERT_STRING_EQUAL(group->members[1]->text, "p/q,r/");
	CU_ASSERT_EQUAL(probe->kind, OPEV_SPEC_PROBE);
	CU_ASSERT_STRING_EQUAL(probe->words[0]->text, "/lib/c.so.6");
	opev_spec_free(list);
}

static void columns_of_errors(void)
{
	static const struct {
		const char *text;
		unsigned column;
	} bad_syntax[] = { { "ok,a b", 5 },
			   { "ok, cpu/x", 8 },
			   { "ok,{a{b}", 6 },
			   { "ok,{a}u", 7 },
			   { "ok,", 4 } },
	  bad_names[] = { { " nothing", 2 },
			  { "cycles:u:bogus", 10 },
			  { "{cycles,faults:k:x}", 18 },
			  { "cpu/event=1,zzz=2/", 13 } };
	struct opev_ctx *const ctx = open_context("skx", NULL);
	struct opev_spec *list;
	struct opev_plan *plan;

	for (size_t i = 0; i < ARRAY_LENGTH(bad_syntax); i++) {
		CU_ASSERT_EQUAL_FATAL(opev_spec_parse(bad_syntax[i].text, 0, &list), 0);
		CU_ASSERT_FATAL(!list->members[0]->error && list->members[1]->error);
		CU_ASSERT_EQUAL(list->members[1]->error->column, bad_syntax[i].column);
		opev_spec_free(list);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(bad_names); i++) {
		CU_ASSERT(opev_resolve(ctx, bad_names[i].text, &plan) < 0);
		CU_ASSERT_EQUAL(opev_ctx_error(ctx)->column, bad_names[i].column);
	}
	opev_ctx_free(ctx);
}

static const char *without_x(void *user, const struct opev_part *part)
{
	(void)user;
	return strcmp(part->name, "x") == 0 ? NULL : part->text;
}

static void writing(void)
{
	static const char *const cases[][2] = {
		{ "a.b:x:1", "a.b:1:u" },	{ "p/x=1,y/x", "p/y/u" },
		{ "e/x=1/k", "e:k:u" },		{ "p//", "p//u" },
		{ "g{a, b}:x", "g{a,b}:u" },	{ "a::1:0", "a::1:0:u" },
		{ "p / y , x / k", "p/y/k:u" },
	};
	struct opev_spec *list;
	char *text;

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		CU_ASSERT_EQUAL_FATAL(opev_spec_parse(cases[i][0], OPEV_PARSE_SKIP_BLANKS, &list),
				      0);
		CU_ASSERT_EQUAL_FATAL(
			opev_spec_write(list->members[0], without_x, NULL, "u", &text), 0);
		CU_ASSERT_STRING_EQUAL(text, cases[i][1]);
		free(text);
		opev_spec_free(list);
	}
}

static const char *as_parsed(void *user, const struct opev_operand *operand)
{
	if (strcmp(operand->text, "refused") == 0)
		return NULL;
	snprintf(user, 64, "%s<%s>", operand->function ? operand->function : "", operand->text);
	return user;
}

static void translation(void)
{
	char buffer[64], *text;

	CU_ASSERT_EQUAL_FATAL(opev_formula_translate("max(a-b\\-c,1e3) if #SMT_on> =1 else "
						     "d_ratio(cpu@x\\,c\\=1@k,has_event(y))",
						     as_parsed, NULL, buffer, &text),
			      0);
	CU_ASSERT_STRING_EQUAL(
		text,
		"max(<a> - <b-c>, 1e3) if <#SMT_on> >= 1 else ((<cpu/x,c=1/k>) / (has_event<y>))");
	free(text);
	CU_ASSERT_EQUAL(opev_formula_translate("1 + refused", as_parsed, NULL, buffer, &text),
			-ECANCELED);
	CU_ASSERT_EQUAL(opev_formula_translate("a if b", as_parsed, NULL, buffer, &text), -EINVAL);
}

static void sets_have_no_sole_event(void)
{
	struct opev_ctx *const ctx = open_context(
		"skx", "set:one events:cycles\nset:mixed events:\"cs,{cycles,branches}:D\"");
	struct opev_plan *plan;
	char *text;

	CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, "@one", &plan), 0);
	CU_ASSERT(opev_plan_event(plan, 0) && !opev_plan_sole_event(plan));
	opev_plan_free(plan);
	CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, "@mixed", &plan), 0);
	CU_ASSERT(opev_plan_count(plan) == 3 && !opev_plan_is_group(plan) &&
		  !opev_plan_warning(plan, 0));
	CU_ASSERT_FATAL(opev_plan_item(plan, 1) && !opev_plan_item(plan, 2));
	CU_ASSERT(opev_plan_sole_event(opev_plan_item(plan, 0)) == opev_plan_event(plan, 0));
	CU_ASSERT(opev_plan_is_group(opev_plan_item(plan, 1)) &&
		  opev_plan_count(opev_plan_item(plan, 1)) == 2);
	opev_plan_free(plan);
	CU_ASSERT_EQUAL_FATAL(opev_expand(ctx, "unknown,@one:1000:u,@mixed", &text), 0);
	CU_ASSERT_STRING_EQUAL(text, "unknown,cycles:1000:u,cs,{cycles,branches}:D");
	free(text);
	opev_ctx_free(ctx);
}

CU_TestInfo spec_tests[] = {
	{ "every form of spec is taken apart", parts_of_specs },
	{ "an error in a spec has its column", columns_of_errors },
	{ "a spec is written with changes", writing },
	{ "perf's expressions become formulas", translation },
	{ "a set is not taken for its first member", sets_have_no_sole_event },
	CU_TEST_INFO_NULL,
};
