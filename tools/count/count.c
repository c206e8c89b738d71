/* SPDX-License-Identifier: MIT */
/* opev count: sets the counters up, waits, and reports. */
#include "tools/commands.h"
#include "tools/common/cgroups.h"
#include "tools/common/cli.h"
#include "tools/common/workload.h"
#include "tools/count/output.h"
#include "tools/count/packing.h"
#include "tools/count/passes.h"
#include "tools/count/regions.h"
#include "tools/count/runs.h"
#include "tools/count/thread_names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

/* How often to look whether the tasks being watched have ended. */
#define LOOK_NS (50 * NS_PER_MS)

struct count {
	struct options options;
	struct opev_ctx *ctx;
	struct requests requests;
	struct opev_meter *meter;
	struct opev_collector *collector; /* NULL without --regions */
	struct workload workload;
	struct output output;
	struct thread_names thread_names;
	bool has_started;      /* the delay, if any, is over */
	struct runs runs;      /* those of --repeat that have ended */
	struct passes passes;  /* those of --no-multiplex, within one of them */
	size_t pass_count;     /* 0 without --no-multiplex */
	uint64_t ended_runs;   /* of the command, for either option */
	int first_wait_status; /* of the first of them */
	size_t refusals;       /* likewise */
	off_t input_start;     /* where standard input was before the first; -1 for a pipe */
	bool wants_more_runs, has_scaled;
	uint64_t started, read_at, reported_at, next_tick, next_look;
	double seconds; /* that the reports so far cover */
};

static size_t count_refusals(const struct opev_meter *meter)
{
	const struct opev_result *result;
	size_t refusals = 0;

	for (size_t i = 0; (result = opev_meter_result(meter, i)); i++)
		refusals += result->refusal != NULL;
	return refusals;
}

static bool open_counters(struct count *count)
{
	requests_add_to(&count->requests, count->meter);
	if (count->options.regions)
		target_must(opev_meter_open(count->meter));
	else
		target_open(count->meter, count->workload.pid);
	thread_names_start(&count->thread_names, count->meter);
	if (count->options.verbose && count->runs.count == 0)
		packing_describe(count->meter);
	/* Later runs say nothing that the packing or the first run has said. */
	if (count->pass_count ||
	    (count->runs.count && count_refusals(count->meter) == count->refusals))
		return true;
	count->refusals = count_refusals(count->meter);
	return requests_review(&count->requests, count->meter, &count->options);
}

static bool prepare(struct count *count)
{
	const char *const *const command = count->options.command;

	/* A command must find the collector when it starts; other counters need its process id. */
	if (count->options.regions)
		return open_counters(count) && (count->collector = regions_collect(count->meter)) &&
		       workload_start(&count->workload, command);
	return (!command || workload_start(&count->workload, command)) && open_counters(count);
}

/* Does what is due, and returns whether the tasks being watched have all ended. */
static bool do_rounds(struct count *count, uint64_t now)
{
	if (now >= count->next_tick) {
		const uint64_t wait = opev_meter_tick(count->meter);

		count->next_tick = wait ? monotonic_ns() + wait : NO_DEADLINE;
	}
	if (now < count->next_look)
		return false;
	count->next_look = now + LOOK_NS;
	return opev_meter_target_ended(count->meter);
}

/* Returns true if counting should end, or false at the deadline. */
static bool wait_for_end(struct count *count, uint64_t deadline, bool with_rounds)
{
	for (;;) {
		const uint64_t round = MIN(count->next_tick, count->next_look);
		const struct caught_signal signal =
			signals_wait(with_rounds ? MIN(deadline, round) : deadline);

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
	if (!count->collector)
		opev_meter_read(count->meter);
}

static bool ran_whole(const struct workload *workload)
{
	return workload->ended && !workload->stop.number && WIFEXITED(workload->wait_status);
}

/* A run that failed or was cut short did other work, and does not go with the rest. */
static bool is_like_the_first(struct count *count)
{
	const struct workload *const workload = &count->workload;

	if (count->ended_runs++ == 0) {
		count->first_wait_status = workload->wait_status;
	} else if (!ran_whole(workload) || workload->wait_status != count->first_wait_status) {
		cli_warning(
			"run %" PRIu64 " of %" PRIu64
			" ended in another way than the first, so it is left out and is the last",
			count->ended_runs,
			MAX(count->options.repeat, 1) * MAX(count->pass_count, 1));
		return false;
	}
	return true;
}

/* After the last pass, it swaps that one's rows for those of all. */
static void keep_pass(struct count *count, struct rows *rows, bool is_good)
{
	const struct workload *const workload = &count->workload;
	const bool on_command = count->options.target.kind == OPEV_TARGET_CHILD;
	const double cpu_time = (double)(workload->user_ns + workload->system_ns) / NS_PER_SECOND;

	if (is_good)
		passes_add(&count->passes, rows, on_command ? cpu_time : rows->elapsed);
	count->wants_more_runs =
		is_good && ran_whole(workload) && count->passes.done < count->pass_count;
	count->requests.pass = count->wants_more_runs ? count->passes.done : 0;
	if (count->wants_more_runs)
		return;
	if (count->runs.count == 0)
		passes_show_drift(&count->passes, on_command ? "CPU time" : "length");
	rows_free(rows);
	*rows = passes_join(&count->passes, &count->requests);
}

/* Returns false if the rows could not be written. */
static bool take_rows(struct count *count, struct rows *rows)
{
	const bool has_passes = count->pass_count > 1;
	const bool is_good = !(has_passes || count->options.repeat) || is_like_the_first(count);

	for (size_t i = 0; i < rows->count; i++)
		count->has_scaled |= rows->items[i].value.status == OPEV_SCALED;
	if (has_passes)
		keep_pass(count, rows, is_good);
	if (count->wants_more_runs)
		return true;
	if (!count->options.repeat)
		return output_report(&count->output, rows);
	if (is_good || count->runs.count == 0)
		runs_add(&count->runs, rows);
	count->wants_more_runs =
		is_good && ran_whole(&count->workload) && count->runs.count < count->options.repeat;
	return true;
}

static bool report(struct count *count)
{
	const double elapsed =
		count->collector ? (double)(count->read_at - count->reported_at) / NS_PER_SECOND
				 : opev_meter_elapsed(count->meter);
	struct rows rows = { .time = count->seconds += elapsed, .elapsed = elapsed };

	if (count->collector)
		regions_add_rows(&rows, &count->requests, count->meter, count->collector);
	else
		rows_collect(&rows, &count->requests, count->meter);
	thread_names_apply(&count->thread_names, &rows);
	if (!count->output.exit_status)
		count->output.exit_status = workload_exit_status(&count->workload);
	for (size_t i = 0; !count->has_started && i < rows.count; i++)
		row_withdraw(&rows.items[i], "the count ended before its delay did; lower --delay");

	const bool written = take_rows(count, &rows);

	rows_free(&rows);
	if (!count->collector)
		opev_meter_next_interval(count->meter);
	count->reported_at = count->read_at;
	return written;
}

static void count_intervals(struct count *count)
{
	const uint64_t interval = count->options.interval_ns;
	/* `sleep 5` ends just after the fifth second, which then takes that moment in. */
	const uint64_t grace = MIN(interval / 10, LOOK_NS);
	bool ended;

	do {
		if (count->output.reports && count->options.target.cgroups)
			cgroups_refresh(count->meter, count->ctx, count->options.target.cgroups);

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

static void start_counting(struct count *count)
{
	if (!count->collector)
		opev_meter_start(count->meter);
	count->started = count->reported_at = count->next_tick = monotonic_ns();
	count->has_started = true;
}

static void run(struct count *count)
{
	const struct options *const options = &count->options;

	count->has_started = false;
	count->next_tick = NO_DEADLINE;
	count->next_look = !target_is_on_cpus(&options->target) && !options->command
				   ? monotonic_ns() + LOOK_NS
				   : NO_DEADLINE;
	if (!options->delay_ns)
		start_counting(count);
	if (options->command && !workload_release(&count->workload))
		return;
	if (count->ended_runs == 0)
		output_start(&count->output);
	if (!options->command && !options->interval_limit)
		fprintf(stderr, "opev: counting; press Ctrl-C, or run 'kill -INT %d', to stop\n",
			getpid());
	if (options->delay_ns && !wait_for_end(count, monotonic_ns() + options->delay_ns, true))
		start_counting(count);
	if (options->interval_ns && count->has_started) {
		count_intervals(count);
	} else {
		if (count->has_started)
			wait_for_end(count, NO_DEADLINE, true);
		take_readings(count);
		report(count);
	}
	if (count->collector && !count->wants_more_runs)
		regions_warn(count->collector, options->command[0]);
	opev_meter_stop(count->meter);
	opev_meter_check_child(count->meter, count->workload.user_ns, count->workload.system_ns);
}

static bool make_meter(struct count *count)
{
	static const struct target self = { .kind = OPEV_TARGET_THREADS };
	const struct options *const options = &count->options;

	count->meter = target_new_meter(options->regions ? &self : &options->target, count->ctx,
					options_meter_flags(options));
	return count->meter;
}

/* So that every run reads the same input, if that can be done. */
static void mark_input(struct count *count)
{
	int waiting = 0;

	count->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	if (count->input_start >= 0 || isatty(STDIN_FILENO) ||
	    ioctl(STDIN_FILENO, FIONREAD, &waiting) < 0 || !waiting)
		return;
	cli_warning("standard input is a pipe, so what one run reads, the next does not get");
	cli_hint("redirect it from a file, which is read from the start each time");
}

/* Each run has a meter of its own, as its counters follow one child. */
static bool run_again(struct count *count)
{
	workload_finish(&count->workload);
	opev_collector_free(count->collector);
	target_close(count->meter);
	count->collector = NULL;
	count->workload = (struct workload){ 0 };
	count->wants_more_runs = false;
	if (count->input_start >= 0)
		lseek(STDIN_FILENO, count->input_start, SEEK_SET);
	if (!make_meter(count) || !prepare(count))
		return false;
	run(count);
	return true;
}

static void report_means(struct count *count)
{
	struct rows rows = runs_means(&count->runs);

	output_report(&count->output, &rows);
	rows_free(&rows);
}

/* False once the reason is printed. */
static bool plan_passes(struct count *count)
{
	const struct options *const options = &count->options;

	count->pass_count = packing_make(&count->requests, count->ctx, options);
	if (count->pass_count <= 1 || options->dry_run ||
	    (options->command && !options->interval_ns))
		return count->pass_count > 0;
	cli_error("these events need %zu runs, which takes a command and no intervals",
		  count->pass_count);
	cli_hint("--dry-run shows which of them fit together");
	return false;
}

static void warn_of_scaling(const struct options *options)
{
	cli_warning("some events took turns on the PMU, and their values are scaled up");
	cli_hint(options->command && !options->interval_ns
			 ? "--no-multiplex counts them exactly, in several runs; --dry-run shows "
			   "how many"
			 : "--dry-run shows which of them fit together, and --no-multiplex counts "
			   "a command exactly");
}

static int measure(struct count *count)
{
	if (!make_meter(count) || !requests_make(&count->requests, count->ctx, &count->options))
		return EXIT_FAILURE;
	if ((count->options.no_multiplex || count->options.dry_run) && !plan_passes(count))
		return EXIT_FAILURE;
	if (count->options.dry_run)
		return packing_print(&count->requests, count->pass_count, count->ctx,
				     &count->options)
			       ? EXIT_SUCCESS
			       : EXIT_FAILURE;
	target_warn_of_children(&count->options.target);
	/* This may wait for a reader, so it comes while Ctrl-C still ends opev. */
	if (!output_open(&count->output, &count->options))
		return EXIT_FAILURE;
	if (count->options.repeat > 1 || count->pass_count > 1)
		mark_input(count);
	signals_catch();

	bool succeeded = prepare(count);

	if (succeeded)
		run(count);
	while (count->wants_more_runs)
		succeeded = run_again(count);
	if (count->runs.count)
		report_means(count);
	succeeded &= output_close(&count->output);
	if (count->has_scaled && !count->options.no_multiplex)
		warn_of_scaling(&count->options);

	const int status =
		count->workload.pid > 0 ? workload_finish(&count->workload) : EXIT_SUCCESS;

	if (!succeeded)
		return EXIT_FAILURE;
	return status ? status : WEXITSTATUS(count->first_wait_status);
}

int count_main(int argc, const char **argv)
{
	struct count count = { 0 };
	int status = options_parse(argc, argv, &count.options);

	if (status == 0) {
		count.ctx = cli_open_context();
		status = count.ctx ? measure(&count) : EXIT_FAILURE;
	}
	opev_collector_free(count.collector);
	target_close(count.meter);
	runs_free(&count.runs);
	rows_free(&count.passes.rows);
	requests_free(&count.requests);
	if (count.ctx)
		opev_ctx_free(count.ctx);
	options_free(&count.options);
	workload_repeat_interrupt(&count.workload);
	return status;
}
