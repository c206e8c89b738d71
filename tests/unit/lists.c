/* SPDX-License-Identifier: MIT */
/* Lists, and the items of their plans. */
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct opev_counter *first_counter(const struct opev_event *event)
{
	return opev_term_counter(opev_event_term(event, 0), 0);
}

static void items_keep_their_own(void)
{
	static const char list[] = "cs, {cycles,@two}:W,faults:bogus,@two:k,@bad,r1000000000";
	static const struct {
		const char *spec;
		size_t counters;
	} items[] = { { "cs", 1 },	     { "{cycles,faults,branches}:W", 3 },
		      { "faults:bogus", 0 }, { "faults:k", 1 },
		      { "branches:k", 1 },   { "@bad", 0 },
		      { "r1000000000", 1 } };
	struct opev_ctx *const ctx =
		open_context("skx", "set:two events:faults,branches\nset:bad events:cs,nothing");
	struct opev_plan *plan;

	CU_ASSERT_EQUAL(opev_resolve(ctx, "cs,faults", &plan), -EINVAL);
	CU_ASSERT_EQUAL(opev_resolve_narrowed(ctx, list, NULL, OPEV_RESOLVE_LIST, &plan), -ENOTSUP);
	CU_ASSERT_EQUAL(opev_ctx_error(ctx)->column, (unsigned)(strstr(list, "bogus") - list) + 1);
	CU_ASSERT_FATAL(opev_resolve_narrowed(ctx, list, NULL,
					      OPEV_RESOLVE_LIST | OPEV_RESOLVE_KEEP_GOING,
					      &plan) == 0);
	for (size_t i = 0; i < ARRAY_LENGTH(items); i++) {
		const struct opev_plan *const item = opev_plan_item(plan, i);

		CU_ASSERT_FATAL(item && opev_plan_item(item, 0) == item &&
				!opev_plan_item(item, 1));
		CU_ASSERT_STRING_EQUAL(opev_plan_spec(item), items[i].spec);
		CU_ASSERT_EQUAL(opev_plan_count(item), items[i].counters);
		CU_ASSERT_EQUAL(opev_plan_error(item) != NULL, items[i].counters == 0);
		CU_ASSERT_EQUAL(opev_plan_is_group(item), items[i].spec[0] == '{');
		CU_ASSERT_EQUAL(opev_plan_warning(item, 0) != NULL, items[i].spec[0] == 'r');
	}
	CU_ASSERT(!opev_plan_item(plan, ARRAY_LENGTH(items)) && opev_plan_count(plan) == 7);
	CU_ASSERT_EQUAL(opev_plan_error(opev_plan_item(plan, 2))->column, strlen("faults:b"));
	opev_plan_free(plan);
	opev_ctx_free(ctx);
}

/* Returns whether the spec resolves. */
static bool check_expansion(struct opev_ctx *ctx, const char *spec)
{
	const unsigned flags = OPEV_RESOLVE_LIST | OPEV_RESOLVE_SAMPLING;
	const struct opev_event *event;
	struct opev_plan *plan, *again;
	char *text;

	if (opev_resolve_narrowed(ctx, spec, NULL, flags, &plan) < 0)
		return false;
	CU_ASSERT_EQUAL_FATAL(opev_expand(ctx, spec, &text), 0);
	CU_ASSERT_EQUAL_FATAL(opev_resolve_narrowed(ctx, text, NULL, flags, &again), 0);
	CU_ASSERT_EQUAL_FATAL(opev_plan_count(plan), opev_plan_count(again));
	for (size_t i = 0; (event = opev_plan_event(plan, i)); i++) {
		const struct opev_event *const twin = opev_plan_event(again, i);

		CU_ASSERT_STRING_EQUAL(opev_event_name(event), opev_event_name(twin));
		CU_ASSERT(opev_counter_same(first_counter(event), first_counter(twin)));
	}
	free(text);
	opev_plan_free(again);
	opev_plan_free(plan);
	return true;
}

static void expansions_mean_the_same(void)
{
	static const char *const members[] = { "cycles",     "cycles:uk",
					       "r1:u=1:k=1", "cpu/event=2/ukGH",
					       "mem:4096:w", "{r1:uk,r2}:ukD",
					       "@inner:uk",  "{r3,@inner_USER}" };
	static const char *const additions[] = { "",	    ":u",    ":uH",	     ":5000",
						 ":u:5000", "_USER", "_USER:5000:uk" };
	char file[128], spec[64];

	for (size_t i = 0; i < ARRAY_LENGTH(members); i++) {
		snprintf(file, sizeof(file), "set:inner events:r4,faults:uk\nset:s events:%s",
			 members[i]);

		struct opev_ctx *const ctx = open_context("skx", file);

		for (size_t j = 0; j < ARRAY_LENGTH(additions); j++) {
			snprintf(spec, sizeof(spec), "@s%s", additions[j]);
			CU_ASSERT(check_expansion(ctx, spec));
		}
		opev_ctx_free(ctx);
	}
}

static void a_place_is_no_period(void)
{
	static const struct {
		const char *spec, *name;
		uint64_t period, address;
	} cases[] = { { "mem:4210720:100", "mem:4210720", 100, 4210720 },
		      { "mem:4210720", "mem:4210720", 0, 4210720 },
		      { "mem:4096/8:w:7:u", "mem:4096/8:w:u", 7, 4096 },
		      { "@watch:9", "mem:64:w", 9, 64 } };
	struct opev_ctx *const ctx = open_context("skx", "set:watch events:mem:64:w");
	struct perf_event_attr attr;
	struct opev_plan *plan;
	struct opev_spec *list;

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		CU_ASSERT_FATAL(opev_resolve_narrowed(ctx, cases[i].spec, NULL,
						      OPEV_RESOLVE_SAMPLING, &plan) == 0);
		CU_ASSERT(opev_plan_attr(plan, 0, &attr, sizeof(attr)) == 0 &&
			  attr.bp_addr == cases[i].address &&
			  attr.sample_period == cases[i].period);
		CU_ASSERT_STRING_EQUAL(opev_event_name_without_count(opev_plan_event(plan, 0)),
				       cases[i].name);
		opev_plan_free(plan);
	}
	opev_ctx_free(ctx);
	CU_ASSERT_EQUAL_FATAL(opev_spec_parse("uprobe:/bin/sh:4390:50", 0, &list), 0);
	CU_ASSERT(!(list->members[0]->words[1]->flags & OPEV_PART_COUNT) &&
		  (list->members[0]->words[2]->flags & OPEV_PART_COUNT));
	opev_spec_free(list);
}

CU_TestInfo list_tests[] = {
	{ "each item of a list has its own events, warnings and error", items_keep_their_own },
	{ "a set's printed members resolve as the set does", expansions_mean_the_same },
	{ "a decimal address or offset is not taken for the period", a_place_is_no_period },
	CU_TEST_INFO_NULL,
};
