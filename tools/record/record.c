/* SPDX-License-Identifier: MIT */
/* opev record: sets the counters up, and copies their records to a file until the end. */
#include "tools/cli.h"
#include "tools/commands.h"
#include "tools/record/counters.h"
#include "tools/record/destination.h"
#include "tools/record/finish.h"
#include "tools/record/kernel.h"
#include "tools/record/names.h"
#include "tools/record/processes.h"
#include "tools/record/summary.h"
#include "tools/session/cpus.h"
#include "tools/session/exec_watch.h"
#include "tools/session/tasks.h"
#include "tools/workload/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	/* The longest that a sample waits in a ring, and so the most that SIGKILL can take. */
	ROUND_MS = 100,
	/* Descriptors kept from the counters, for the output and for reading /proc. */
	SPARE_FDS = 6,
	/* With its NUL. */
	TASK_NAME_SIZE = 16,
};

struct recorder {
	struct record_options options;
	struct opev_ctx *ctx;
	struct ids online;
	struct streams streams;
	struct open_failure failure;
	struct refusal user_only;
	struct workload workload;
	struct destination destination;
	struct recording recording;
	int signal_fd;
};

static const char *const cycles[] = { "cycles", NULL };
static const char *const cpu_clock[] = { "cpu-clock", NULL };

static bool make_streams(struct recorder *recorder, const char *const *lists)
{
	counters_close(&recorder->streams);
	streams_free(&recorder->streams);
	return streams_make(&recorder->streams, recorder->ctx, lists, &recorder->options,
			    &recorder->online);
}

static bool open_on_threads(void *user, const struct ids *threads)
{
	struct recorder *const recorder = user;
	int *const spares = counter_fds_new(SPARE_FDS);

	/* If standard error is closed, the profile must not get its number. */
	for (size_t i = 0; i < SPARE_FDS; i++)
		spares[i] = fcntl(recorder->signal_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	recorder->failure =
		counters_open(&recorder->streams, recorder->ctx, threads, &recorder->user_only);
	counter_fds_free(spares, SPARE_FDS);
	return !recorder->failure.refusal.cause;
}

static bool open_on_target(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;
	int task = options->target == RECORD_COMMAND ? recorder->workload.pid : -1;

	counters_fit_kernel(&recorder->streams);
	if (options->target == RECORD_PROCESSES)
		return tasks_attach(&options->target_ids, open_on_threads, recorder);
	return open_on_threads(recorder, &(struct ids){ .items = &task, .count = 1 });
}

/* Some PMUs count but cannot interrupt. */
static bool should_try_clock(const struct recorder *recorder)
{
	const int error = recorder->failure.refusal.error;

	return !recorder->options.event_lists &&
	       !counter_is_clock(&recorder->streams.items->attr) &&
	       (error == ENOENT || error == EOPNOTSUPP || error == EINVAL || error == ENODEV);
}

static bool open_counters(struct recorder *recorder)
{
	struct open_failure *const failure = &recorder->failure;
	bool opened = open_on_target(recorder);

	if (!opened && should_try_clock(recorder)) {
		cli_warning("sampling %s in place of %s: %s", *cpu_clock, failure->name,
			    failure->refusal.cause);
		refusal_free(&failure->refusal);
		opened = make_streams(recorder, cpu_clock) && open_on_target(recorder);
	}
	if (failure->refusal.cause)
		refusal_print(&failure->refusal, "sample", failure->name);
	if (!opened)
		return false;
	if (!streams_tracker(&recorder->streams)->id_count) {
		cli_error("what was to be sampled has ended");
		return false;
	}
	if (recorder->user_only.cause) {
		cli_warning("events relabelled with :u are sampled in user mode only: %s",
			    recorder->user_only.cause);
		cli_hint("%s", recorder->user_only.remedy);
	}
	names_drop_counts(&recorder->streams);
	return counters_map_rings(&recorder->streams, recorder->options.ring_bytes);
}

static void describe_kernel(struct recorder *recorder)
{
	if (!streams_see_kernel(&recorder->streams) || kernel_describe(&recorder->recording))
		return;
	cli_warning("the kernel hides its addresses, so its samples will have no symbols");
	cli_hint("record with CAP_SYSLOG, or with kernel.kptr_restrict=0 and "
		 "kernel.perf_event_paranoid=1");
}

/* The kernel renames the task a moment after sampling starts. */
static void describe_command(struct recorder *recorder)
{
	const char *const path = *recorder->options.command;
	const char *const slash = strrchr(path, '/');
	char *const name = cli_must(strndup(slash ? slash + 1 : path, TASK_NAME_SIZE - 1));

	recording_add_thread(&recorder->recording, recorder->workload.pid, recorder->workload.pid,
			     name);
	free(name);
}

/* Tracking starts before /proc is read, so that no mapping falls between the two. */
static void start_on_running_tasks(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;

	counters_start_tracking(&recorder->streams);

	const size_t hidden = processes_describe(
		&recorder->recording,
		options->target == RECORD_PROCESSES ? &options->target_ids : NULL);

	if (hidden) {
		cli_warning("the mappings of %zu process%s cannot be read, so samples there will "
			    "have no symbols",
			    hidden, hidden == 1 ? "" : "es");
		cli_hint("record as root, or with CAP_SYS_PTRACE");
	}
	recording_drain(&recorder->recording);
	counters_start_sampling(&recorder->streams);
}

static bool has_ended(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;
	const struct caught_signal signal = signals_wait(0);

	/* No ring is drained while a command is given its time to stop. */
	if (signals_is_stop(signal.number))
		counters_stop(&recorder->streams);
	if (options->command)
		return workload_notice(&recorder->workload, signal);
	return signals_is_stop(signal.number) || (options->target == RECORD_PROCESSES &&
						  !tasks_any_alive(&options->target_ids, true));
}

static void follow(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;
	const uint64_t started = monotonic_ns();
	struct progress progress = { 0 };

	if (!options->command && !options->quiet)
		fprintf(stderr, "opev: recording; press Ctrl-C, or run 'kill -INT %d', to stop\n",
			getpid());
	do {
		counters_wait(&recorder->streams, recorder->signal_fd, ROUND_MS);
		recording_drain(&recorder->recording);
		if (!options->quiet)
			progress_show(&progress, &recorder->recording, monotonic_ns() - started);
	} while (!recorder->recording.file.writer.error && !has_ended(recorder));
	counters_stop(&recorder->streams);
	progress_erase(&progress);
}

/* Returns 0 or an errno. */
static int finish_file(struct recorder *recorder)
{
	struct recording *const recording = &recorder->recording;

	recording_drain(recording);
	counters_read_totals(&recorder->streams);
	summary_save_gaps(recording);
	recording_finish(recording, recorder->ctx, &recorder->options);

	const int late_error = destination_close(&recorder->destination);

	return recording->file.writer.error ? recording->file.writer.error : late_error;
}

/* A full disk is no reason to end the user's job. */
static void let_command_finish(struct recorder *recorder)
{
	struct workload *const workload = &recorder->workload;

	counters_close(&recorder->streams);
	if (!recorder->options.command || workload->ended || workload->stop.number)
		return;
	cli_hint("%s runs on without being sampled", workload->name);
	while (!workload_notice(workload, signals_wait(NO_DEADLINE)))
		continue;
}

/* False, once the reason is printed, if the kernel took the counters off the command itself. */
static bool check_followed(const struct recorder *recorder)
{
	if (recorder->options.target != RECORD_COMMAND || recorder->workload.stop.number)
		return true;
	/* It does so before it maps the program. */
	if (!streams_tracker(&recorder->streams)->totals.mappings) {
		cli_error("cannot sample %s: " EXEC_WATCH_REASON, recorder->workload.name);
		return false;
	}
	exec_watch_compare(recorder->workload.user_ns, recorder->workload.system_ns,
			   recorder->streams.due);
	return true;
}

/* Returns false if opev failed. A command that cannot run has its own exit status. */
static bool record(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;
	struct destination *const destination = &recorder->destination;
	struct recording *const recording = &recorder->recording;

	recording_begin(recording, destination->fd, &recorder->streams);
	if (recording->file.writer.error) {
		cli_error("cannot write %s: %s", destination->path,
			  strerror(recording->file.writer.error));
		destination_abandon(destination);
		return false;
	}
	if (options->verbose)
		counters_describe(&recorder->streams);
	describe_kernel(recorder);
	if (options->target == RECORD_COMMAND)
		describe_command(recorder);
	else
		start_on_running_tasks(recorder);
	if (options->command && !workload_release(&recorder->workload)) {
		destination_abandon(destination);
		return true;
	}
	follow(recorder);

	const int error = finish_file(recorder);

	if (error) {
		cli_error("cannot write %s: %s", destination->path, strerror(error));
		cli_hint("the profile is partial; 'opev report' reads what was written");
		let_command_finish(recorder);
		return false;
	}
	if (!check_followed(recorder)) {
		destination_abandon(destination);
		return false;
	}
	summary_warn_of_gaps(&recorder->streams);
	if (!options->quiet)
		summary_print(recording, destination->path);
	return true;
}

static bool prepare(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;
	const char *const *const usual = opev_ctx_has_core_pmu(recorder->ctx) ? cycles : cpu_clock;

	if (options->vmlinux && !kernel_check_image(options->vmlinux))
		return false;
	if (options->target == RECORD_PROCESSES && !tasks_check_alive(&options->target_ids, true))
		return false;
	return cpus_online(recorder->ctx, &recorder->online) &&
	       make_streams(recorder, options->event_lists ? options->event_lists : usual);
}

static int run(struct recorder *recorder)
{
	const char *const *const command = recorder->options.command;

	if (!prepare(recorder))
		return EXIT_FAILURE;
	recorder->signal_fd = signals_catch();
	if (command && !workload_start(&recorder->workload, command))
		return EXIT_FAILURE;

	/* The file comes last, so that a refusal leaves the current profile in place. */
	const bool succeeded = open_counters(recorder) &&
			       destination_open(&recorder->destination, &recorder->options) &&
			       record(recorder);
	const int status = command ? workload_finish(&recorder->workload) : EXIT_SUCCESS;

	return succeeded ? status : EXIT_FAILURE;
}

int record_main(int argc, const char **argv)
{
	struct recorder recorder = { 0 };
	int status = record_options_parse(argc, argv, &recorder.options);

	if (status == 0) {
		recorder.ctx = cli_open_context();
		status = recorder.ctx ? run(&recorder) : EXIT_FAILURE;
	}
	recording_free(&recorder.recording);
	destination_free(&recorder.destination);
	refusal_free(&recorder.user_only);
	refusal_free(&recorder.failure.refusal);
	counters_close(&recorder.streams);
	streams_free(&recorder.streams);
	ids_free(&recorder.online);
	opev_ctx_free(recorder.ctx);
	record_options_free(&recorder.options);
	workload_repeat_interrupt(&recorder.workload);
	return status;
}
