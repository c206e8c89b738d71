/* SPDX-License-Identifier: MIT */
/* Runs the CUnit suites, and reports in TAP. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *skip_reason;

void skip_test(const char *reason)
{
	skip_reason = reason;
}

struct opev_ctx *open_context(const char *cpu_type, const char *text)
{
	const int fd = memfd_create("events", MFD_CLOEXEC);
	char path[64];
	const char *const files[] = { path, NULL };
	/* A folder that surely has no sys or proc in it. */
	const struct opev_opts opts = { .size = sizeof(opts),
					.sysroot = "/proc/self/fd",
					.cpu_type = cpu_type,
					.event_files = files };
	struct opev_ctx *ctx;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	CU_ASSERT_FATAL(dprintf(fd, "%s\n", text ? text : "") > 0);

	const int result = opev_ctx_new(&opts, &ctx);

	close(fd);
	CU_ASSERT_FATAL(result == 0);
	return ctx;
}

struct perf_event_attr attr_of(struct opev_ctx *ctx, const char *spec)
{
	struct perf_event_attr attr = { 0 };
	struct opev_plan *plan;

	if (opev_resolve(ctx, spec, &plan) < 0) {
		printf("# %s\n", opev_ctx_error(ctx)->message);
		CU_FAIL("the spec was refused");
		return attr;
	}
	CU_ASSERT(opev_plan_count(plan) == 1 && opev_plan_attr(plan, 0, &attr, sizeof(attr)) == 0);
	opev_plan_free(plan);
	return attr;
}

static void report_test(CU_Test *const test, CU_Suite *const suite, CU_FailureRecord *const first)
{
	static unsigned number;

	if (!test->fActive)
		return;
	printf("%s %u - %s: %s%s%s\n", first ? "not ok" : "ok", ++number, suite->pName, test->pName,
	       skip_reason ? " # SKIP " : "", skip_reason ? skip_reason : "");
	for (const CU_FailureRecord *failure = first; failure; failure = failure->pNext)
		printf("# %s:%u: %s\n", failure->strFileName, failure->uiLineNumber,
		       failure->strCondition);
	skip_reason = NULL;
}

/* As in tap.sh, ONLY picks the tests with its text in their name. */
static void choose_tests(const char *text)
{
	for (const CU_Suite *suite = CU_get_registry()->pSuite; suite; suite = suite->pNext)
		for (CU_Test *test = suite->pTest; test; test = test->pNext)
			CU_set_test_active(test, strstr(test->pName, text) ? CU_TRUE : CU_FALSE);
	CU_set_fail_on_inactive(CU_FALSE);
}

int main(void)
{
	const char *const only = getenv("ONLY");
	CU_SuiteInfo suites[] = { { .pName = "api", .pTests = api_tests },
				  { .pName = "specs", .pTests = spec_tests },
				  { .pName = "lists", .pTests = list_tests },
				  { .pName = "formulas", .pTests = formula_tests },
				  { .pName = "values", .pTests = value_tests },
				  { .pName = "round trip", .pTests = round_trip_tests },
				  { .pName = "libpfm4", .pTests = libpfm_tests },
				  CU_SUITE_INFO_NULL };

	if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
		return EXIT_FAILURE;
	choose_tests(only ? only : "");
	CU_set_test_complete_handler(report_test);
	CU_run_all_tests();
	printf("1..%u\n", CU_get_number_of_tests_run());
	CU_cleanup_registry();
	return EXIT_SUCCESS;
}
