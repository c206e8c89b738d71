/* SPDX-License-Identifier: MIT */
#include "tools/count/counting.h"

#include "support/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* How often to look whether the tasks being watched have ended. */
#define LOOK_NS (50 * NS_PER_MS)

int run_prepare(struct run *run, const struct event_list *list, size_t pass)
{
	/* For regions the meter is open on opev itself, and only lends its counters' settings. */
	static const struct target self = { .kind = OPEV_TARGET_THREADS };
	const struct count_options *const options = list->options;

	*run = (struct run){ .list = list, .pass = pass, .next_tick = NO_DEADLINE };
	run->meter = target_new_meter(options->regions ? &self : &options->target, list->ctx,
				      options->meter_flags);
	return run->meter ? 0 : -EINVAL;
}

static void read_thread_names(struct run *run)
{
	for (size_t i = 0; i < run->threads.count; i++) {
		const int thread = run->threads.items[i];
		struct arena arena = { 0 };
		const char *const line =
			file_read_text(&arena, "/proc/%d/task/%d/comm", thread, thread);

		if (line && *line)
			snprintf(run->thread_names[i], THREAD_NAME_SIZE, "%.*s",
				 (int)strlen(line) - 1, line);
		arena_release(&arena);
	}
}

int run_open(struct run *run)
{
	const struct count_options *const options = run->list->options;
	const struct opev_result *result;

	if (options->command && !options->regions &&
	    workload_start(&run->workload, options->command) < 0)
		return -ECHILD;
	event_list_add_to(run->list, run->pass, run->meter);
	if (options->regions)
		target_must(opev_meter_open(run->meter));
	else
		target_open(run->meter, run->workload.pid);
	for (size_t i = 0; (result = opev_meter_result(run->meter, i)); i++)
		if (result->thread >= 0 && !options->regions)
			ids_add(&cli_arena, &run->threads, result->thread);
	if (run->threads.count)
		run->thread_names = arena_alloc(&cli_arena, run->threads.count * THREAD_NAME_SIZE);
	read_thread_names(run);
	return 0;
}

/* A command must find the collector when it starts, where other counters need its process id. */
static int start_with_collector(struct run *run)
{
	const int result = opev_collector_new(run->meter, &run->collector);

	if (result < 0) {
		cli_error("cannot share memory with the command: %s", strerror(-result));
		if (result == -EFBIG)
			cli_hint("it counts as a file; raise the limit with 'ulimit -f'");
		return result;
	}
	if (setenv(OPEV_COLLECTOR_VARIABLE, opev_collector_address(run->collector), true) < 0)
		cli_must(NULL);
	return workload_start(&run->workload, run->list->options->command);
}

static void start_counting(struct run *run)
{
	if (!run->collector)
		opev_meter_start(run->meter);
	run->started = run->reported_at = run->next_tick = monotonic_ns();
	run->has_started = true;
}

int run_start(struct run *run)
{
	const struct count_options *const options = run->list->options;
	const int result = options->regions ? start_with_collector(run) : 0;

	if (result < 0)
		return result;
	run->next_look = target_is_on_cpus(&options->target) || options->command
				 ? NO_DEADLINE
				 : monotonic_ns() + LOOK_NS;
	/* States are followed during a delay too. */
	run->next_tick = 0;
	if (!options->delay_ns)
		start_counting(run);
	return options->command ? workload_release(&run->workload) : 0;
}

/* Does what is due, and returns whether the tasks being watched have all ended. */
static bool do_rounds(struct run *run, uint64_t now)
{
	if (now >= run->next_tick) {
		const uint64_t wait = run->collector ? LOOK_NS : opev_meter_tick(run->meter);

		if (run->collector)
			target_must(opev_collector_tidy(run->collector));
		run->next_tick = wait ? monotonic_ns() + wait : NO_DEADLINE;
	}
	if (now < run->next_look)
		return false;
	run->next_look = now + LOOK_NS;
	return opev_meter_target_ended(run->meter);
}

/* Returns true if counting should end, or false at the deadline. */
static bool wait_for_end(struct run *run, uint64_t deadline, bool with_rounds)
{
	for (;;) {
		const uint64_t round = MIN(run->next_tick, run->next_look);
		const struct caught_signal signal =
			signals_wait(with_rounds ? MIN(deadline, round) : deadline);

		if (run->list->options->command ? workload_notice(&run->workload, signal)
						: signals_is_stop(signal.number))
			return true;

		const uint64_t now = monotonic_ns();

		if (with_rounds && do_rounds(run, now))
			return true;
		if (now >= deadline)
			return false;
	}
}

static void take_readings(struct run *run)
{
	run->read_at = monotonic_ns();
	if (run->collector)
		return;
	if (run->workload.ended)
		opev_meter_check_child(run->meter, run->workload.user_ns, run->workload.system_ns);
	opev_meter_read(run->meter);
}

static struct balance balance_of(const struct run *run, const struct opev_region *region,
				 const struct row *row)
{
	struct balance balance = { .threads = region->threads, .seconds = region->thread_seconds };
	const struct opev_result *result;

	if (!region->least || row->result.value.status == OPEV_NOT_COUNTED)
		return balance;
	for (size_t i = 0; (result = opev_meter_result(run->meter, i)); i++) {
		if (result->event != row->result.event ||
		    region->least[i].status == OPEV_NOT_COUNTED)
			continue;
		balance.has_extremes = true;
		balance.least = region->least[i];
		balance.greatest = region->greatest[i];
	}
	return balance;
}

/* The rows of the region, or of the thread's part of one, that is selected. */
static void collect_region(const struct run *run, const struct opev_region *region,
			   struct rows *rows)
{
	size_t next = rows->count;

	event_list_collect(run->list, run->pass, run->meter, rows);
	for (; next < rows->count; next++) {
		struct row *const row = &rows->items[next];

		/* The next one's results take the place of these. */
		row_keep(row, &rows->arena);
		row->region = region;
		row->result.elapsed = opev_meter_elapsed(run->meter);
		row->result.thread = region->thread;
		row->thread_name = region->thread_name;
		if (region->reason)
			row_withdraw(row, region->reason);
		row->balance = balance_of(run, region, row);
	}
}

/* For the calls that have ended since the last time. */
static void collect_regions(const struct run *run, struct rows *rows)
{
	const struct opev_region *region, *part;

	target_must(
		(run->is_last ? opev_collector_read : opev_collector_read_interim)(run->collector));
	for (size_t i = 0; (region = opev_collector_select(run->collector, i)); i++) {
		if (!run->list->options->separate)
			collect_region(run, region, rows);
		for (size_t j = 0; (part = opev_collector_select_thread(run->collector, i, j)); j++)
			collect_region(run, part, rows);
	}
}

static int report(struct run *run, rows_fn *take, void *user)
{
	const double elapsed = run->collector
				       ? (double)(run->read_at - run->reported_at) / NS_PER_SECOND
				       : opev_meter_elapsed(run->meter);
	struct rows rows = { .time = run->seconds += elapsed,
			     .elapsed = elapsed,
			     .exit_status = workload_exit_status(&run->workload),
			     .max_rss = (double)run->workload.max_rss };

	if (run->collector)
		collect_regions(run, &rows);
	else
		event_list_collect(run->list, run->pass, run->meter, &rows);
	/* Threads name themselves as they go. */
	read_thread_names(run);
	for (struct row *row = rows.items; rows.count && row < rows.items + rows.count; row++) {
		const ssize_t at = ids_find(&run->threads, row->result.thread);

		if (at >= 0)
			row->thread_name = run->thread_names[at];
		if (!run->has_started)
			row_withdraw(row, "the count ended before its delay did; lower --delay");
	}
	rows_doubt(&rows, run->list->doubts);
	rows_doubt(&rows, workload_doubt(&run->workload, &rows.arena));

	const int result = take(user, &rows);

	rows_free(&rows);
	if (!run->collector)
		opev_meter_next_interval(run->meter);
	run->reported_at = run->read_at;
	return result;
}

static void report_intervals(struct run *run, rows_fn *take, void *user)
{
	const struct count_options *const options = run->list->options;
	const uint64_t interval = options->interval_ns;
	/* `sleep 5` ends just after the fifth second, which then takes that moment in. */
	const uint64_t grace = MIN(interval / 10, LOOK_NS);

	for (uint64_t reports = 1;; reports++) {
		/* Keep to the grid, even after falling behind. */
		const uint64_t passed = (run->reported_at - run->started) / interval;
		bool ended = wait_for_end(run, run->started + (passed + 1) * interval, true);

		take_readings(run);
		if (!ended && options->command) {
			ended = wait_for_end(run, run->read_at + grace, false);
			if (ended)
				take_readings(run);
		}
		run->is_last = ended || reports == options->interval_limit;
		if (report(run, take, user) < 0 || run->is_last)
			return;
		if (options->target.cgroups)
			cgroups_refresh(run->meter, run->list->ctx, options->target.cgroups);
	}
}

void run_watch(struct run *run, rows_fn *take, void *user)
{
	const struct count_options *const options = run->list->options;

	if (options->delay_ns && !wait_for_end(run, monotonic_ns() + options->delay_ns, true))
		start_counting(run);
	if (options->interval_ns && run->has_started) {
		report_intervals(run, take, user);
	} else {
		if (run->has_started)
			wait_for_end(run, NO_DEADLINE, true);
		take_readings(run);
		run->is_last = true;
		report(run, take, user);
	}
	opev_meter_stop(run->meter);
}

void run_warn_of_regions(const struct run *run)
{
	const char *warning;

	for (size_t i = 0; (warning = opev_collector_warning(run->collector, i)); i++)
		doubts_warn(DOUBT("lost-marks", warning, NULL));
	if (!opev_collector_select(run->collector, 0)) {
		cli_warning("no region was marked by %s", run->workload.name);
		cli_hint("call opev_region_begin() and opev_region_end(), and have any launcher "
			 "pass on " OPEV_COLLECTOR_VARIABLE);
	}
}

int run_close(struct run *run)
{
	const int status = run->workload.pid > 0 ? workload_finish(&run->workload) : EXIT_SUCCESS;

	opev_collector_free(run->collector);
	target_close(run->meter);
	return status;
}
