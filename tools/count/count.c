/* SPDX-License-Identifier: MIT */
/* opev count: sets the counters up, waits, and reports. */
#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/count/estimate.h"
#include "tools/count/meters.h"
#include "tools/count/output.h"
#include "tools/count/readings.h"
#include "tools/session/cpus.h"
#include "tools/session/exec_watch.h"
#include "tools/session/tasks.h"
#include "tools/workload/workload.h"

#include <stdlib.h>
#include <unistd.h>

/* Descriptors kept from the counters, for reading /proc. */
enum { SPARE_FDS = 4 };

struct count {
	struct options options;
	struct opev_ctx *ctx;
	struct sources sources;
	struct requests requests;
	struct meters meters;
	struct estimator estimator;
	struct workload workload;
	struct output output;
	int signal_fd;
	uint64_t started, read_at, reported_at, next_slice, next_look;
};

static bool has_tasks(const struct options *options)
{
	return options->target == TARGET_PROCESSES || options->target == TARGET_THREADS;
}

static bool describe_target(struct count *count)
{
	const struct options *const options = &count->options;
	struct sources *const sources = &count->sources;

	sources->ctx = count->ctx;
	sources->inherit = options->target != TARGET_THREADS;
	sources->at_exec = options->target == TARGET_COMMAND;
	if (!cpus_online(count->ctx, &sources->online))
		return false;
	if (has_tasks(options))
		return tasks_check_alive(&options->target_ids, options->target == TARGET_PROCESSES);
	ids_add_all(&sources->cpus,
		    options->target == TARGET_SYSTEM ? &sources->online : &options->target_ids);
	return cpus_check_online(&sources->cpus, &sources->online);
}

static bool open_on_threads(void *user, const struct ids *threads)
{
	struct count *const count = user;
	int *const spares = counter_fds_new(SPARE_FDS);

	for (size_t i = 0; i < SPARE_FDS; i++)
		spares[i] = dup(count->signal_fd);
	meters_close(&count->meters);
	meters_open(&count->meters, &count->sources, threads);
	estimator_open(&count->estimator, threads);
	counter_fds_free(spares, SPARE_FDS);
	return true;
}

static bool open_counters(struct count *count)
{
	const struct options *const options = &count->options;
	const struct ids child = { .items = &count->workload.pid, .count = 1 }, none = { 0 };

	if (options->target == TARGET_PROCESSES)
		tasks_attach(&options->target_ids, open_on_threads, count);
	else if (options->target == TARGET_THREADS)
		open_on_threads(count, &options->target_ids);
	else
		open_on_threads(count, options->target == TARGET_COMMAND ? &child : &none);
	if (options->verbose)
		meters_describe(&count->meters);
	return requests_review(&count->requests, options);
}

static uint64_t earlier(uint64_t left, uint64_t right)
{
	return left < right ? left : right;
}

/* Does what is due, and returns whether the tasks being watched have all ended. */
static bool do_rounds(struct count *count, uint64_t now)
{
	const struct options *const options = &count->options;

	if (now >= count->next_slice) {
		meters_read_sliced(&count->meters);
		estimator_slice(&count->estimator);
		count->next_slice = monotonic_ns() + SLICE_NS;
	}
	if (now < count->next_look)
		return false;
	count->next_look = now + TASKS_POLL_NS;
	return !tasks_any_alive(&options->target_ids, options->target == TARGET_PROCESSES);
}

/* Returns true if counting should end, or false at the deadline. */
static bool wait_for_end(struct count *count, uint64_t deadline, bool with_rounds)
{
	for (;;) {
		const uint64_t round = earlier(count->next_slice, count->next_look);
		const struct caught_signal signal =
			signals_wait(with_rounds ? earlier(deadline, round) : deadline);

		if (count->options.command ? workload_notice(&count->workload, signal)
					   : signals_is_stop(signal.number))
			return true;

		const uint64_t now = monotonic_ns();

		if (with_rounds && do_rounds(count, now))
			return true;
		if (now >= deadline)
			return false;
	}
}

static void take_readings(struct count *count)
{
	count->read_at = monotonic_ns();
	meters_read(&count->meters, count->read_at - count->started);
	estimator_slice(&count->estimator);
}

static bool report(struct count *count)
{
	struct rows rows = {
		.time = (double)(count->read_at - count->started) / NS_PER_SECOND,
		.elapsed = (double)(count->read_at - count->reported_at) / NS_PER_SECOND,
	};

	rows_collect(&rows, &count->requests, count->options.separate);

	const bool written = output_report(&count->output, &rows);

	free(rows.items);
	for (struct source *source = count->sources.first; source; source = source->next)
		readings_mark_reported(source);
	count->reported_at = count->read_at;
	return written;
}

static void count_intervals(struct count *count)
{
	const uint64_t interval = count->options.interval_ns;
	/* `sleep 5` ends just after the fifth second, which then takes that moment in. */
	const uint64_t grace = earlier(interval / 10, SLICE_NS);
	bool ended;

	do {
		/* Keep to the grid, even after falling behind. */
		const uint64_t passed = (count->reported_at - count->started) / interval;

		ended = wait_for_end(count, count->started + (passed + 1) * interval, true);
		take_readings(count);
		if (!ended && count->options.command) {
			ended = wait_for_end(count, count->read_at + grace, false);
			if (ended)
				take_readings(count);
		}
	} while (report(count) && !ended && count->output.reports != count->options.interval_limit);
}

static void warn_of_gaps(const struct count *count)
{
	const uint64_t counted = count->sources.at_exec ? meters_task_time(&count->meters) : 0;

	if (counted)
		exec_watch_compare(count->workload.user_ns, count->workload.system_ns, counted);
	estimator_warn(&count->estimator);
}

static void run(struct count *count)
{
	const struct options *const options = &count->options;

	estimator_start(&count->estimator);
	meters_enable(&count->meters, &count->sources);
	count->started = count->reported_at = monotonic_ns();
	count->next_slice =
		estimator_is_needed(&count->estimator) ? count->started + SLICE_NS : NO_DEADLINE;
	count->next_look = has_tasks(options) && !options->command ? count->started + TASKS_POLL_NS
								   : NO_DEADLINE;
	if (options->command && !workload_release(&count->workload))
		return;
	output_start(&count->output);
	if (!options->command && !options->interval_limit)
		fprintf(stderr, "opev: counting; press Ctrl-C, or run 'kill -INT %d', to stop\n",
			getpid());
	if (options->interval_ns) {
		count_intervals(count);
	} else {
		wait_for_end(count, NO_DEADLINE, true);
		take_readings(count);
		report(count);
	}
	warn_of_gaps(count);
}

static int measure(struct count *count)
{
	const char *const *const command = count->options.command;

	if (!describe_target(count) ||
	    !requests_make(&count->requests, count->ctx, &count->options, &count->sources))
		return EXIT_FAILURE;
	estimator_plan(&count->estimator, count->ctx, &count->sources);
	/* This may wait for a reader, so it comes while Ctrl-C still ends opev. */
	if (!output_open(&count->output, &count->options))
		return EXIT_FAILURE;
	count->signal_fd = signals_catch();

	const bool forked = command && workload_start(&count->workload, command);
	bool succeeded = (forked || !command) && open_counters(count);

	if (succeeded)
		run(count);
	succeeded &= output_close(&count->output);

	const int status = forked ? workload_finish(&count->workload) : EXIT_SUCCESS;

	return succeeded ? status : EXIT_FAILURE;
}

int count_main(int argc, const char **argv)
{
	struct count count = { 0 };
	int status = options_parse(argc, argv, &count.options);

	if (status == 0) {
		count.ctx = cli_open_context();
		status = count.ctx ? measure(&count) : EXIT_FAILURE;
	}
	meters_close(&count.meters);
	estimator_free(&count.estimator);
	sources_free(&count.sources);
	requests_free(&count.requests);
	if (count.ctx)
		opev_ctx_free(count.ctx);
	options_free(&count.options);
	workload_repeat_interrupt(&count.workload);
	return status;
}
