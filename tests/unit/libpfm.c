/* SPDX-License-Identifier: MIT */
/* opev against libpfm4 itself, for every core table that this build of libpfm4 has. */
#include "tests/unit/unit.h"

#include <perfmon/pfmlib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Its perf header cannot be included beside the kernel's, so this is pfm_perf_encode_arg_t. */
struct encode_request {
	struct perf_event_attr *attr;
	char **fstr;
	size_t size;
	int idx, cpu, flags, pad;
};

struct comparison {
	struct opev_ctx *ctx;
	const char *pmu;
	size_t compared;
};

static bool libpfm_encodes(const char *spec, struct perf_event_attr *attr)
{
	struct encode_request request = { .attr = attr, .size = sizeof(request) };

	*attr = (struct perf_event_attr){ .size = sizeof(*attr) };
	return pfm_get_os_event_encoding(spec, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT_EXT,
					 &request) == PFM_SUCCESS;
}

static int compare_entry(void *user, const struct opev_entry *entry)
{
	struct comparison *const comparison = user;
	struct perf_event_attr theirs;
	char spec[512];

	snprintf(spec, sizeof(spec), "%s::%s", comparison->pmu, entry->name);
	if (!libpfm_encodes(spec, &theirs))
		return 0;

	const struct perf_event_attr ours = attr_of(comparison->ctx, entry->name);

	if (ours.config != theirs.config || ours.config1 != theirs.config1) {
		printf("# %s is 0x%llx, not 0x%llx\n", spec, ours.config, theirs.config);
		CU_FAIL("the codes differ");
	}
	comparison->compared++;
	return 0;
}

static void start_libpfm(void)
{
	setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
	CU_ASSERT_EQUAL_FATAL(pfm_initialize(), PFM_SUCCESS);
}

static void every_table(void)
{
	size_t compared = 0;

	start_libpfm();
	for (int id = 0; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t info = { .size = sizeof(info) };

		if (pfm_get_pmu_info((pfm_pmu_t)id, &info) != PFM_SUCCESS ||
		    info.type != PFM_PMU_TYPE_CORE ||
		    !strstr(info.desc, "Intel") == !strstr(info.desc, "AMD"))
			continue;

		struct comparison comparison = { open_context(info.name, NULL), info.name, 0 };

		opev_list(comparison.ctx, OPEV_SOURCE_BIT(OPEV_SOURCE_LIBPFM), compare_entry,
			  &comparison);
		CU_ASSERT(comparison.compared > 0 || info.nevents == 0);
		compared += comparison.compared;
		opev_ctx_free(comparison.ctx);
	}
	if (!compared)
		skip_test("this libpfm4 has no x86 tables");
}

static void spelling_for_libpfm(void)
{
	static const char *const specs[] = { "L1D_MISS_BURSTS_KERNEL",
					     "cycle_activity:stalls_total:cmask=2:u",
					     "cycles:u",
					     "page-faults_KERNEL",
					     "L1-dcache-load-misses",
					     "r3840148",
					     "cycles:edge",
					     "cpu_clk_unhalted.thread",
					     "mem_trans_retired:load_latency:ldlat=9",
					     "uops_issued:any:any:exclusive",
					     "uops_issued:any:pinned",
					     "inst_retired:prec_dist:pp" };
	struct perf_event_attr theirs;

	start_libpfm();
	if (!libpfm_encodes("skx::INST_RETIRED", &theirs)) {
		skip_test("this libpfm4 has no x86 tables");
		return;
	}

	struct opev_ctx *const ctx = open_context("skx", NULL);

	for (size_t i = 0; i < ARRAY_LENGTH(specs); i++) {
		const struct perf_event_attr ours = attr_of(ctx, specs[i]);
		const struct opev_spelling how = { sizeof(how), .format = OPEV_FORMAT_LIBPFM };
		struct opev_plan *plan;
		char *text;

		CU_ASSERT_EQUAL_FATAL(opev_resolve(ctx, specs[i], &plan), 0);
		CU_ASSERT_EQUAL_FATAL(
			opev_counter_spell(
				ctx,
				opev_term_counter(opev_event_term(opev_plan_event(plan, 0), 0), 0),
				&how, &text),
			0);
		if (!libpfm_encodes(text, &theirs) || ours.type != theirs.type ||
		    ours.config != theirs.config || ours.config1 != theirs.config1 ||
		    ours.exclude_user != theirs.exclude_user ||
		    ours.exclude_kernel != theirs.exclude_kernel || ours.pinned != theirs.pinned ||
		    ours.exclusive != theirs.exclusive || ours.precise_ip != theirs.precise_ip) {
			printf("# libpfm4 does not read %s as %s\n", text, specs[i]);
			CU_FAIL("the attrs differ");
		}
		free(text);
		opev_plan_free(plan);
	}
	opev_ctx_free(ctx);
}

CU_TestInfo libpfm_tests[] = {
	{ "every x86 CPU is a type, and every name gives libpfm4's code", every_table },
	{ "libpfm4 builds the same attr from --format libpfm", spelling_for_libpfm },
	CU_TEST_INFO_NULL,
};
