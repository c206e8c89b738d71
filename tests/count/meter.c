/* SPDX-License-Identifier: MIT */
/* A program that counts itself, through the public header alone. */
#include "support/clock.h"

#include <CUnit/Basic.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <opev-private-meter.h>
#include <opev-sample.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* The program's own code and stack fault too, and more so under a sanitizer. */
enum { FAULTS = 5000, STRAY_FAULTS = 500, SKIPPED = 77 };

static struct opev_ctx *ctx;
static struct opev_meter *meter;

__attribute__((no_sanitize("address"))) static void *fault(void *unused)
{
	char *const page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int i = 0; page != MAP_FAILED && i < FAULTS; i++) {
		*(volatile char *)page = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
	munmap(page, 1);
	return unused;
}

/* Returns how many events were refused. */
static int open_on(enum opev_target target, unsigned flags, const char *list)
{
	const struct opev_meter_opts opts = { .size = sizeof(opts),
					      .target = target,
					      .flags = flags };

	opev_meter_free(meter);
	CU_ASSERT_EQUAL_FATAL(opev_meter_new(ctx, &opts, &meter), 0);
	CU_ASSERT_EQUAL_FATAL(opev_meter_add_list(meter, list), 0);
	return opev_meter_open(meter);
}

static bool has_counted(uint64_t rounds)
{
	opev_meter_read(meter);

	const struct opev_result *const result = opev_meter_result(meter, 0);

	return result->value.status == OPEV_EXACT && result->error == 0 &&
	       result->value.integer >= rounds * FAULTS &&
	       result->value.integer < rounds * FAULTS + STRAY_FAULTS;
}

static void only_what_is_between_start_and_stop_counts(void)
{
	CU_ASSERT_EQUAL(open_on(OPEV_TARGET_CALLER, 0, "{page-faults, minor-faults}:u"), 0);
	fault(NULL);
	CU_ASSERT(has_counted(0) && opev_meter_elapsed(meter) == 0);
	for (uint64_t round = 1; round <= 2; round++) {
		opev_meter_start(meter);
		fault(NULL);
		opev_meter_stop(meter);
		fault(NULL);
		CU_ASSERT(has_counted(round) && opev_meter_elapsed(meter) > 0);
	}
	opev_meter_reset(meter);
	CU_ASSERT(has_counted(0) && opev_meter_elapsed(meter) == 0);
}

static void a_reset_drops_what_the_next_interval_keeps(void)
{
	open_on(OPEV_TARGET_CALLER, 0, "page-faults:u");
	opev_meter_start(meter);
	fault(NULL);
	CU_ASSERT(has_counted(1));
	fault(NULL);
	opev_meter_next_interval(meter);
	CU_ASSERT(has_counted(1));
	fault(NULL);
	opev_meter_reset(meter);
	CU_ASSERT(has_counted(0));
}

static void fault_on_a_new_thread(enum opev_target target)
{
	pthread_t thread;

	open_on(target, 0, "page-faults:u");
	opev_meter_start(meter);
	CU_ASSERT_FATAL(pthread_create(&thread, NULL, fault, NULL) == 0);
	pthread_join(thread, NULL);
}

static void the_target_says_whether_new_threads_count(void)
{
	fault_on_a_new_thread(OPEV_TARGET_CALLER);
	CU_ASSERT(has_counted(1));
	fault_on_a_new_thread(OPEV_TARGET_THREADS);
	CU_ASSERT(has_counted(0));
}

static void a_refusal_is_data_and_spares_the_rest(void)
{
	CU_ASSERT_EQUAL(open_on(OPEV_TARGET_CALLER, OPEV_METER_EXACT,
				"page-faults:u,software/config=9999/u,task-clock:k"),
			2);
	opev_meter_start(meter);
	fault(NULL);
	CU_ASSERT(has_counted(1));

	const struct opev_result *const absent = opev_meter_result(meter, 1);

	CU_ASSERT(absent->refusal->kind == OPEV_REFUSED_ABSENT && absent->refusal->error == ENOENT);
	CU_ASSERT(absent->value.status == OPEV_NOT_COUNTED &&
		  strstr(absent->value.reason, absent->refusal->cause));
	CU_ASSERT_EQUAL(opev_meter_result(meter, 2)->refusal->kind, OPEV_REFUSED_ESTIMATE);
	CU_ASSERT_PTR_NULL(opev_meter_result(meter, 3));
}

static void a_share_is_an_estimate_on_the_callers_clock(void)
{
	enum { TICKS = 6 };

	CU_ASSERT_EQUAL(open_on(OPEV_TARGET_CALLER, 0, "KERNEL_SHARE"), 0);
	opev_meter_start(meter);
	for (int i = 0; i < TICKS; i++)
		for (const uint64_t due = monotonic_ns() + opev_meter_tick(meter);
		     monotonic_ns() < due;)
			for (volatile int spin = 0; spin < FAULTS; spin++)
				continue;
	opev_meter_read(meter);

	const struct opev_result *const share = opev_meter_result(meter, 0);

	/* The loop is in user mode, and the whole count would give 100. */
	CU_ASSERT_FATAL(share->value.status == OPEV_ESTIMATED && share->value.real < 50);
	CU_ASSERT(strstr(share->model, "cycles") ? isnan(share->error) : share->error < 25);
}

static void count_sample(void *samples, const struct perf_event_header *record, uint64_t id)
{
	(void)id;
	*(uint64_t *)samples += record->type == PERF_RECORD_SAMPLE;
}

static void rings_that_were_refused_can_be_asked_for_again(void)
{
	const struct opev_meter_opts opts = { sizeof(opts), OPEV_TARGET_THREADS,
					      .flags = OPEV_METER_SAMPLES };
	uint64_t samples = 0;

	opev_meter_free(meter);
	CU_ASSERT_EQUAL_FATAL(opev_meter_new(ctx, &opts, &meter), 0);
	CU_ASSERT_EQUAL_FATAL(opev_meter_add_list(meter, "page-faults:u"), 0);

	struct opev_stream *const stream = opev_meter_stream(meter, 0);

	CU_ASSERT(stream->next == opev_meter_stream(meter, 1) && !stream->next->event);
	stream->attr->sample_period = 1;
	stream->attr->sample_type = PERF_SAMPLE_IP;
	CU_ASSERT_EQUAL_FATAL(opev_meter_open(meter), 0);
	CU_ASSERT(opev_meter_map(meter, SIZE_MAX) < 0 && stream->id_count == 0);
	CU_ASSERT_EQUAL_FATAL(opev_meter_map(meter, 0), 0);
	CU_ASSERT_EQUAL(opev_meter_map(meter, 0), -EINVAL);
	opev_meter_start(meter);
	fault(NULL);
	opev_meter_stop(meter);
	opev_stream_drain(stream, count_sample, &samples);
	CU_ASSERT(samples == stream->samples && samples + stream->lost >= FAULTS &&
		  samples < FAULTS + STRAY_FAULTS && stream->next->running > 0);
}

static void misuse_is_an_error(void)
{
	const int nobody = INT32_MAX;
	struct opev_meter_opts opts = { sizeof(opts), OPEV_TARGET_PROCESSES, .ids = &nobody,
					.id_count = 1 };
	struct opev_meter *other;

	CU_ASSERT(opev_meter_new(ctx, &opts, &other) == -ESRCH && !other);
	opts.target = OPEV_TARGET_CPUS;
	CU_ASSERT_EQUAL(opev_meter_new(ctx, &opts, &other), -ENODEV);
	opts.flags = 1U << 31;
	CU_ASSERT_EQUAL(opev_meter_new(ctx, &opts, &other), -EINVAL);
	CU_ASSERT_EQUAL(open_on(OPEV_TARGET_CHILD, 0, "page-faults:u"), -EINVAL);
	CU_ASSERT_EQUAL(opev_meter_add_list(meter, "page-fualts"), -ENOENT);
	opev_meter_start(meter);
	opev_meter_read(meter);
	CU_ASSERT_PTR_NULL(opev_meter_result(meter, 0));
	open_on(OPEV_TARGET_CALLER, 0, "page-faults:u");
	CU_ASSERT_EQUAL(opev_meter_open(meter), -EBUSY);
	CU_ASSERT_EQUAL(opev_meter_add_list(meter, "page-faults:u"), -EBUSY);
}

static bool may_count(void)
{
	struct perf_event_attr attr = { PERF_TYPE_SOFTWARE, sizeof(attr), PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1 };

	return syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0;
}

static void a_descriptor_that_the_program_took_is_left_alone(void)
{
	enum { MOST_FDS = 64 };
	const int file = memfd_create("input", 0);
	uint64_t identity;
	int taken = -1;

	CU_ASSERT_EQUAL_FATAL(ftruncate(file, getpagesize()), 0);
	CU_ASSERT_EQUAL_FATAL(open_on(OPEV_TARGET_THREADS, 0, "page-faults:u"), 0);
	opev_meter_start(meter);
	for (int fd = 0; fd < MOST_FDS; fd++)
		if (ioctl(fd, PERF_EVENT_IOC_ID, &identity) == 0)
			taken = dup2(file, fd);
	opev_meter_stop(meter);
	opev_meter_read(meter);
	CU_ASSERT_EQUAL(opev_meter_result(meter, 0)->value.status, OPEV_NOT_COUNTED);
	opev_meter_free(meter);
	meter = NULL;
	CU_ASSERT_EQUAL(lseek(taken, 0, SEEK_CUR), 0);
	close(file);
}

/* A child has counters that watch its execs. For root, a probe has a descriptor of tracefs. */
static void so_are_those_of_a_child_and_a_probe(void)
{
	enum { MOST_FDS = 1000 };
	const struct opev_meter_opts opts = { .size = sizeof(opts), .target = OPEV_TARGET_CHILD };
	const int file = memfd_create("input", 0);
	const pid_t child = fork();
	bool was_open[MOST_FDS], is_taken[MOST_FDS];

	if (child == 0)
		_exit(pause());
	opev_meter_free(meter);
	for (int fd = 0; fd < MOST_FDS; fd++)
		was_open[fd] = fcntl(fd, F_GETFD) >= 0;
	CU_ASSERT_EQUAL(opev_meter_new(ctx, &opts, &meter), 0);
	CU_ASSERT_EQUAL(opev_meter_add_list(meter, "page-faults:u"), 0);
	opev_meter_add_list(meter, "uprobe:libc.so.6:getppid");
	CU_ASSERT(opev_meter_open_child(meter, child) >= 0);
	CU_ASSERT_EQUAL(ftruncate(file, getpagesize()), 0);
	for (int fd = 0; fd < MOST_FDS; fd++)
		is_taken[fd] = !was_open[fd] && fcntl(fd, F_GETFD) >= 0 && dup2(file, fd) == fd;
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	opev_meter_read(meter);
	opev_meter_free(meter);
	meter = NULL;
	CU_ASSERT_EQUAL(lseek(file, 0, SEEK_CUR), 0);
	for (int fd = 0; fd < MOST_FDS; fd++)
		CU_ASSERT(!is_taken[fd] || close(fd) == 0);
	close(file);
}

#define TEST(function)                                                                             \
	{                                                                                          \
		.pName = #function, .pTestFunc = (function)                                        \
	}

int main(void)
{
	CU_TestInfo tests[] = {
		TEST(only_what_is_between_start_and_stop_counts),
		TEST(a_reset_drops_what_the_next_interval_keeps),
		TEST(the_target_says_whether_new_threads_count),
		TEST(a_refusal_is_data_and_spares_the_rest),
		TEST(a_share_is_an_estimate_on_the_callers_clock),
		TEST(rings_that_were_refused_can_be_asked_for_again),
		TEST(a_descriptor_that_the_program_took_is_left_alone),
		TEST(so_are_those_of_a_child_and_a_probe),
		TEST(misuse_is_an_error),
		CU_TEST_INFO_NULL,
	};
	CU_SuiteInfo suites[] = { { .pName = "meter", .pTests = tests }, CU_SUITE_INFO_NULL };

	if (!may_count()) {
		puts("skipped: perf_event_open is not permitted");
		return SKIPPED;
	}
	if (opev_ctx_new(NULL, &ctx) < 0 || CU_initialize_registry() != CUE_SUCCESS ||
	    CU_register_suites(suites) != CUE_SUCCESS)
		return EXIT_FAILURE;
	CU_basic_set_mode(CU_BRM_VERBOSE);
	CU_basic_run_tests();

	const unsigned failures = CU_get_number_of_failures();

	CU_cleanup_registry();
	opev_meter_free(meter);
	opev_ctx_free(ctx);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
