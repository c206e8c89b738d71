/* SPDX-License-Identifier: MIT */
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static void two_cpus_at_once(void)
{
	struct opev_ctx *const power7 = open_context("ppc64/power7", NULL);
	struct opev_ctx *const power9 = open_context("ppc64/power9", NULL);

	CU_ASSERT_EQUAL(attr_of(power7, "PM_CMPLU_STALL").config, 0x4000a);
	CU_ASSERT_EQUAL(attr_of(power9, "PM_CMPLU_STALL").config, 0x1e054);
	opev_ctx_free(power7);
	opev_ctx_free(power9);
}

static void sized_options(void)
{
	struct {
		struct opev_opts known;
		const char *later;
	} longer = { .known.size = sizeof(longer) };
	const struct opev_opts shorter = { .size = offsetof(struct opev_opts, cpu_type),
					   .cpu_type = "not read" };
	struct opev_ctx *ctx;

	CU_ASSERT_EQUAL(opev_ctx_new(&shorter, &ctx), 0);
	opev_ctx_free(ctx);
	CU_ASSERT_EQUAL(opev_ctx_new(&longer.known, &ctx), 0);
	opev_ctx_free(ctx);
	longer.later = "an option from a later release";
	CU_ASSERT_EQUAL(opev_ctx_new(&longer.known, &ctx), -E2BIG);
}

static void sized_attr(void)
{
	struct opev_ctx *const ctx = open_context("skx", NULL);
	struct perf_event_attr attrs[2];
	struct opev_plan *plan;

	CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, "r1", &plan), 0);
	memset(attrs, 0xff, sizeof(attrs));
	CU_ASSERT_EQUAL(opev_plan_attr(plan, 0, attrs, PERF_ATTR_SIZE_VER0), 0);
	CU_ASSERT(attrs[0].size == PERF_ATTR_SIZE_VER0 && attrs[0].config2 == UINT64_MAX);
	CU_ASSERT_EQUAL(opev_plan_attr(plan, 0, attrs, sizeof(attrs)), 0);
	CU_ASSERT(attrs[0].config == 1 && attrs[1].config == 0);
	CU_ASSERT_EQUAL(opev_plan_attr(plan, 1, attrs, sizeof(attrs[0])), -ERANGE);
	opev_plan_free(plan);
	CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, "r1:config2=1", &plan), 0);
	CU_ASSERT_EQUAL(opev_plan_attr(plan, 0, attrs, PERF_ATTR_SIZE_VER0), -EINVAL);
	opev_plan_free(plan);
	opev_ctx_free(ctx);
}

static void no_attr_for_what_is_computed(void)
{
	static const char *const specs[] = { "task-clock:k", "IPC" };
	struct opev_ctx *const ctx = open_context("skx", NULL);
	struct perf_event_attr attr;
	struct opev_plan *plan;

	for (size_t i = 0; i < ARRAY_LENGTH(specs); i++) {
		CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, specs[i], &plan), 0);
		CU_ASSERT_EQUAL(opev_plan_attr(plan, 0, &attr, sizeof(attr)), -ENOTSUP);
		opev_plan_free(plan);
	}
	opev_ctx_free(ctx);
}

static void errors_are_located(void)
{
	struct opev_ctx *const ctx = open_context("skx", "\n  name:A base:cylces");
	struct opev_plan *plan;

	CU_ASSERT_EQUAL(opev_resolve(ctx, "nothing", &plan), -ENOENT);
	CU_ASSERT_EQUAL(opev_resolve(ctx, "A", &plan), -ENOLINK);
	CU_ASSERT_PTR_NULL(plan);

	const struct opev_diag *const error = opev_ctx_error(ctx);

	CU_ASSERT(error->file && error->line == 2 && error->column == 15);
	CU_ASSERT(error->hint && strstr(error->hint, "'cycles'"));
	opev_ctx_free(ctx);
}

static void sampling_specs(void)
{
	static const struct {
		const char *spec;
		uint64_t period, config;
		unsigned exclude_user, precise;
	} cases[] = {
		{ "e:5000:a:1:0", 5000, 0x110, 1, 0 },
		{ "e:7::1:0", 7, 0x110, 1, 0 },
		{ "e:9:2", 9, 0x210, 0, 2 },
		{ "e:b:precise=0", 0, 0x210, 0, 0 },
		{ "task-clock:1000:k", 1000, 1, 1, 0 },
		{ "cpu/event=1,period=3/pk", 3, 1, 1, 1 },
	};
	struct opev_ctx *const ctx =
		open_context("skx", "name:t type:exclusive default:a\n\t0x1 extra: a\n\t0x2 "
				    "extra:pebs b\nevent:0x10 um:t name:e");
	struct perf_event_attr attr;
	struct opev_plan *plan;

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		CU_ASSERT_EQUAL_FATAL(opev_resolve_narrowed(ctx, cases[i].spec, NULL,
							    OPEV_RESOLVE_SAMPLING, &plan),
				      0);
		CU_ASSERT_EQUAL(opev_plan_attr(plan, 0, &attr, sizeof(attr)), 0);
		CU_ASSERT_EQUAL(opev_event_period(opev_plan_event(plan, 0)), cases[i].period);
		CU_ASSERT(attr.config == cases[i].config &&
			  attr.exclude_user == cases[i].exclude_user &&
			  attr.precise_ip == cases[i].precise);
		opev_plan_free(plan);
	}
	CU_ASSERT_EQUAL(opev_resolve_narrowed(ctx, "IPC", NULL, OPEV_RESOLVE_SAMPLING, &plan),
			-ENOTSUP);
	CU_ASSERT_EQUAL(opev_resolve_narrowed(ctx, "e:0", NULL, OPEV_RESOLVE_SAMPLING, &plan),
			-EINVAL);
	opev_ctx_free(ctx);
}

static void events_describe_themselves(void)
{
	struct opev_ctx *const ctx = open_context("skx", "event:0x10 minimum:500 name:e : Text");
	struct opev_plan *plan;

	CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, "{e_USER,faults}", &plan), 0);

	const struct opev_event *const ours = opev_plan_event(plan, 0);
	const struct opev_event *const kernels = opev_plan_event(plan, 1);

	CU_ASSERT_STRING_EQUAL(opev_event_description(ours), "Text");
	CU_ASSERT(opev_event_min_period(ours) == 500 && opev_event_min_period(kernels) == 0);
	CU_ASSERT(opev_event_is_pseudo(ours) && !opev_event_is_pseudo(kernels));
	CU_ASSERT_EQUAL(opev_event_source(ours), OPEV_SOURCE_FILE);
	CU_ASSERT_EQUAL(opev_event_source(kernels), OPEV_SOURCE_SOFTWARE);
	CU_ASSERT_STRING_EQUAL(opev_version(), PACKAGE_VERSION);
	opev_plan_free(plan);
	opev_ctx_free(ctx);
}

static void list_splitting(void)
{
	static const char *const firsts[] = {
		"a", "cpu/a=1,b=2/u", "{a,p/x,y/,c}:D", "p/name='a/,b'/", "mem:0x10/8:w", ""
	};
	char list[64];

	for (size_t i = 0; i < ARRAY_LENGTH(firsts); i++) {
		struct opev_spec *parsed;

		snprintf(list, sizeof(list), "%s,msr/tsc/", firsts[i]);
		CU_ASSERT_EQUAL_FATAL(opev_spec_parse(list, 0, &parsed), 0);
		CU_ASSERT_STRING_EQUAL(parsed->members[0]->text, firsts[i]);
		opev_spec_free(parsed);
	}
}

CU_TestInfo api_tests[] = {
	{ "two contexts describe two CPUs", two_cpus_at_once },
	{ "options of an earlier or later size are read safely", sized_options },
	{ "an attr is written to its stated size, and loses nothing", sized_attr },
	{ "a formula or a share has no plain attr", no_attr_for_what_is_computed },
	{ "an error has its place and a hint", errors_are_located },
	{ "sampling reads OProfile's COUNT", sampling_specs },
	{ "an event says what it is and where it is from", events_describe_themselves },
	{ "a list is split only between specs", list_splitting },
	CU_TEST_INFO_NULL,
};
