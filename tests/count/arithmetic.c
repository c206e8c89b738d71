/* SPDX-License-Identifier: MIT */
/* Injected readings and measures, for what a machine without a PMU never produces. */
#include "count/probes.h"
#include "count/ring.h"
#include "estimate/split.h"

#include <CUnit/Basic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CLOSE(actual, expected) CU_ASSERT_DOUBLE_EQUAL(actual, expected, 1e-9)

/* Only opening a group calls these, and none is opened here. */
void probes_anchor(struct open_groups *groups, const struct open_group *group)
{
	(void)groups, (void)group;
	abort();
}

uint64_t probe_tracepoint(const struct open_groups *groups, const struct opev_counter *planned)
{
	(void)groups, (void)planned;
	abort();
}

/* A term of one counter, on sites 0 and 1. */
static struct opev_ctx *ctx;
static struct opev_plan *plan;
static int site_ids[] = { 0, 1 };
static struct history history[2];
static struct opev_reading readings[2];
static struct open_counter counter;
static struct open_term term;

static void reset_term(void)
{
	const struct ids sites = { .items = site_ids, .count = 2 };

	memset(history, 0, sizeof(history));
	counter = (struct open_counter){ .term = &term, .sites = sites, .history = history };
	term = (struct open_term){ .planned = opev_event_term(opev_plan_event(plan, 0), 0),
				   .counters = &counter,
				   .count = 1,
				   .on_tasks = true,
				   .readings = readings,
				   .sites = sites };
}

static struct opev_value total(void)
{
	return readings_value(&term, term.planned, ALL_SITES);
}

static bool is_absent_because(struct opev_value value, const char *cause)
{
	return value.status == OPEV_NOT_COUNTED && strstr(value.reason, cause);
}

static void scaling_does_not_overflow(void)
{
	history[0].now.reading = (struct opev_reading){ 10000000000, 10000000000, 5000000000 };
	CU_ASSERT_EQUAL(total().status, OPEV_SCALED);
	CU_ASSERT_EQUAL(total().integer, 20000000000);
	CLOSE(total().running, 0.5);
}

static void an_interval_is_scaled_by_its_own_times(void)
{
	history[0].now.reading = (struct opev_reading){ 1000, 100, 100 };
	CU_ASSERT_EQUAL(total().status, OPEV_EXACT);
	readings_mark_reported(&term);
	history[0].now.reading = (struct opev_reading){ 1250, 200, 125 };
	CU_ASSERT_EQUAL(total().integer, 1000);
	CLOSE(total().running, 0.25);
}

static void what_never_ran_has_a_cause_and_no_number(void)
{
	history[0].now.reading = (struct opev_reading){ 0, 100, 0 };
	CU_ASSERT(is_absent_because(total(), "fewer events"));
	counter.in_company = true;
	CU_ASSERT(is_absent_because(total(), "group"));
	counter.attr.exclusive = 1;
	CU_ASSERT(is_absent_because(total(), "exclusive"));
}

static void a_sleeping_task_counts_zero(void)
{
	CU_ASSERT_EQUAL(total().status, OPEV_EXACT);
	CU_ASSERT_EQUAL(total().integer, 0);
}

static void a_read_of_no_bytes_names_pinning(void)
{
	struct open_counter *members[] = { &counter };
	uint64_t words[3];
	int ends[2];

	CU_ASSERT_FATAL(pipe(ends) == 0);
	close(ends[1]);
	counter.fds = ends;
	group_read(&(struct open_group){ .members = { members, 1 },
					 .threads = { site_ids, 1 },
					 .cpus = any_site,
					 .words = words,
					 .is_open = true });
	close(ends[0]);
	CU_ASSERT(is_absent_because(total(), "pinned"));
}

static void a_stopwatch_shows_that_a_pinned_counter_stopped(void)
{
	counter.attr.pinned = counter.has_stopwatch = 1;
	history[0].now = (struct tally){ .due = 1000 };
	CU_ASSERT(is_absent_because(total(), "pinned"));
	history[0].now.reading = (struct opev_reading){ 30, 250, 250 };
	CU_ASSERT_EQUAL(total().status, OPEV_SCALED);
	CU_ASSERT_EQUAL(total().integer, 120);
}

static void time_on_other_cores_is_not_scaled_for(void)
{
	static char first_cpu[] = "0";

	term.only_cpus = first_cpu;
	counter.has_stopwatch = true;
	history[0].now = (struct tally){ .reading = { 980, 1000, 400 }, .due = 400 };
	CU_ASSERT_EQUAL(total().status, OPEV_EXACT);
	CU_ASSERT_EQUAL(total().integer, 980);
	history[0].now.due = 800;
	CU_ASSERT_EQUAL(total().status, OPEV_SCALED);
	CU_ASSERT_EQUAL(total().integer, 1960);
}

static void kinds_of_core_are_added_before_scaling(void)
{
	struct arena arena = { 0 };
	const char *const root = arena_printf(&arena, "%s/tests/count/two-kinds", getenv("SRCDIR"));
	const struct opev_opts opts = { .size = sizeof(opts), .sysroot = root };
	struct open_counter kinds[] = { counter, counter };
	struct opev_ctx *hybrid;
	struct opev_plan *instructions;

	CU_ASSERT_FATAL(opev_ctx_new(&opts, &hybrid) == 0);
	CU_ASSERT_FATAL(opev_resolve(hybrid, "instructions", &instructions) == 0);
	CU_ASSERT_FATAL(opev_plan_count(instructions) == 2);
	term.planned = opev_event_term(opev_plan_event(instructions, 0), 0);
	term.counters = kinds;
	term.count = 2;
	kinds[0].sites.count = kinds[1].sites.count = 1;
	kinds[1].history = &history[1];
	history[0].now.reading = (struct opev_reading){ 980, 100, 98 };
	history[1].now.reading = (struct opev_reading){ 10, 100, 2 };
	CU_ASSERT_EQUAL(total().status, OPEV_EXACT);
	CU_ASSERT_EQUAL(total().integer, 990);
	term.counters = &counter;
	opev_plan_free(instructions);
	opev_ctx_free(hybrid);
	arena_release(&arena);
}

static void threads_are_pooled_but_cpus_are_not(void)
{
	history[0].now.reading = (struct opev_reading){ 900, 100, 90 };
	history[1].now.reading = (struct opev_reading){ 1, 100, 10 };
	CU_ASSERT_EQUAL(total().integer, 1802);
	term.on_tasks = false;
	CU_ASSERT_EQUAL(total().integer, 1010);
}

static struct opev_value joules(double amount)
{
	return (struct opev_value){ .real = amount, .running = 1 };
}

static void add_slice(struct split *split, double count, double user, double kernel, double idle)
{
	split_add_slice(split, count,
			&(struct measure){ .weights = { user, kernel, idle, 0 },
					   .evidence = (user + kernel + idle) / 10 });
}

static void parts_add_up_with_idle_apart(void)
{
	struct split split = { 0 };

	add_slice(&split, 100, 50, 20, 30);

	const struct opev_parts parts = split_apply(&split, joules(100));

	CLOSE(parts.user.real, 50);
	CLOSE(parts.kernel.real, 20);
	CLOSE(parts.idle.real, 30);
	CLOSE(parts_select(&parts, OPEV_MODE_USER | OPEV_MODE_KERNEL).real, 70);
	CU_ASSERT_EQUAL(parts.kernel.status, OPEV_ESTIMATED);
}

static void each_slice_is_weighed_by_its_count(void)
{
	struct split split = { 0 };

	add_slice(&split, 10, 0, 0, 10);
	add_slice(&split, 40, 0, 0, 0);
	add_slice(&split, 50, 0, 10, 0);
	CLOSE(split_apply(&split, joules(100)).kernel.real, 90);
}

static void packages_are_apportioned_apart(void)
{
	struct split busy = { 0 }, quiet = { 0 };

	add_slice(&busy, 80, 0, 10, 0);
	add_slice(&quiet, 20, 0, 0, 10);
	split_merge(&busy, &quiet);
	CLOSE(split_apply(&busy, joules(100)).kernel.real, 80);
}

static void poor_evidence_gives_no_number(void)
{
	struct split split = { 0 };

	CU_ASSERT(is_absent_because(split_apply(&split, joules(1)).kernel, "too few samples"));
	add_slice(&split, 1, 1, 1, 0);
	CU_ASSERT(is_absent_because(split_apply(&split, joules(1)).user, "too few samples"));
	add_slice(&split, 1, 10, 10, 0);
	CLOSE(split_apply(&split, joules(1)).user.real, 0.5);
}

static void lost_samples_are_borne_only_if_few(void)
{
	const struct measure skewed = { .weights.kernel = 50, .evidence = 5, .spoiled = true };
	struct split split = { 0 };

	add_slice(&split, 99, 30, 10, 0);
	split_add_slice(&split, 1, &skewed);
	CLOSE(split_apply(&split, joules(100)).kernel.real, 25);
	split_add_slice(&split, 2, &skewed);
	CU_ASSERT(is_absent_because(split_apply(&split, joules(102)).kernel, "lost"));
}

static void whole_counts_split_without_loss(void)
{
	unsigned short seed[3] = { 1, 2, 3 };

	for (int i = 0; i < 10000; i++) {
		const uint64_t count = ((uint64_t)nrand48(seed) << 33 | (uint64_t)i) >> (i % 64);
		struct split split = { 0 };

		/* Inferred kernel time can be below zero. */
		add_slice(&split, 1, 20 + erand48(seed), 20 * erand48(seed) - 5, i % 3);

		const struct opev_parts parts =
			split_apply(&split, (struct opev_value){ .is_integer = true,
								 .integer = count,
								 .real = (double)count });

		CU_ASSERT_FATAL(parts.user.integer <= count && parts.kernel.integer <= count);
		CU_ASSERT_FATAL(parts.user.integer + parts.kernel.integer + parts.idle.integer ==
				count);
	}
}

static void cpu_times_follow_proc_stat(void)
{
	const struct ids cpus = { .items = site_ids + 1, .count = 1 };
	struct by_mode totals = { 0 };
	struct measure measure;

	cpu_times_measure("cpu  9 9 9 9\ncpu0 9 9 9 9\ncpu1 10 10 10 10 10 10 10 10 0 0\n", &cpus,
			  &totals, &measure);
	cpu_times_measure("cpu  1 1 1 1\ncpu1 11 12 14 18 26 42 74 138 1 1\ncpu10 5 5 5 5\n", &cpus,
			  &totals, &measure);
	CLOSE(measure.weights.user, 1 + 2);
	CLOSE(measure.weights.kernel, 4 + 32 + 64);
	CLOSE(measure.weights.idle, 8 + 16 + 128);
}

static void keep_payload(void *payload, const struct perf_event_header *record, uint64_t id)
{
	CU_ASSERT_EQUAL(id, 7);
	memcpy(payload, record + 1, record->size - sizeof(*record));
}

static void a_record_that_wraps_arrives_whole(void)
{
	const struct perf_event_header header = { .size = 24 };
	struct perf_event_mmap_page control = { .data_tail = 48, .data_head = 72 };
	uint64_t data[4] = { 22, 0, 0, 11 }, payload[2] = { 0 }, unsplit[3];
	struct ring ring = {
		.control = &control, .data = (void *)data, .size = sizeof(data), .id = 7
	};

	memcpy(&data[2], &header, sizeof(header));
	CU_ASSERT_EQUAL(ring_drain(&ring, unsplit, keep_payload, payload), 24);
	CU_ASSERT(payload[0] == 11 && payload[1] == 22 && control.data_tail == 72);
}

#define TEST(function)                                                                             \
	{                                                                                          \
		.pName = #function, .pTestFunc = (function)                                        \
	}

int main(void)
{
	CU_TestInfo tests[] = {
		TEST(scaling_does_not_overflow),
		TEST(an_interval_is_scaled_by_its_own_times),
		TEST(what_never_ran_has_a_cause_and_no_number),
		TEST(a_sleeping_task_counts_zero),
		TEST(a_read_of_no_bytes_names_pinning),
		TEST(a_stopwatch_shows_that_a_pinned_counter_stopped),
		TEST(time_on_other_cores_is_not_scaled_for),
		TEST(kinds_of_core_are_added_before_scaling),
		TEST(threads_are_pooled_but_cpus_are_not),
		TEST(parts_add_up_with_idle_apart),
		TEST(each_slice_is_weighed_by_its_count),
		TEST(packages_are_apportioned_apart),
		TEST(poor_evidence_gives_no_number),
		TEST(lost_samples_are_borne_only_if_few),
		TEST(whole_counts_split_without_loss),
		TEST(cpu_times_follow_proc_stat),
		TEST(a_record_that_wraps_arrives_whole),
		CU_TEST_INFO_NULL,
	};
	CU_SuiteInfo suites[] = { { .pName = "count", .pSetUpFunc = reset_term, .pTests = tests },
				  CU_SUITE_INFO_NULL };

	if (opev_ctx_new(NULL, &ctx) < 0 || opev_resolve(ctx, "page-faults", &plan) < 0 ||
	    CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
		return EXIT_FAILURE;
	CU_basic_set_mode(CU_BRM_VERBOSE);
	CU_basic_run_tests();

	const unsigned failures = CU_get_number_of_failures();

	CU_cleanup_registry();
	opev_plan_free(plan);
	opev_ctx_free(ctx);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
