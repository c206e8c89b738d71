/* SPDX-License-Identifier: MIT */
/* opev record: sets the counters up, and copies their records to a file until the end. */
#include "support/attr.h"
#include "support/tasks.h"
#include "tools/commands.h"
#include "tools/common/cli.h"
#include "tools/common/workload.h"
#include "tools/record/destination.h"
#include "tools/record/finish.h"
#include "tools/record/formulas.h"
#include "tools/record/kernel.h"
#include "tools/record/names.h"
#include "tools/record/processes.h"
#include "tools/record/summary.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	/* The longest that a sample waits in a ring, and so the most that SIGKILL can take. */
	ROUND_MS = 100,
	/* With its NUL. */
	TASK_NAME_SIZE = 16,
};

struct recorder {
	struct record_options options;
	struct opev_ctx *ctx;
	struct streams streams;
	struct workload workload;
	struct destination destination;
	struct recording recording;
	int signal_fd;
};

static const char *const cycles[] = { "cycles", NULL };
static const char *const cpu_clock[] = { "cpu-clock", NULL };

/* Some PMUs count but cannot interrupt. */
static bool should_try_clock(const struct recorder *recorder, const struct opev_refusal *refusal)
{
	return !recorder->options.event_lists && !attr_is_clock(&recorder->streams.items->attr) &&
	       (refusal->kind == OPEV_REFUSED_ABSENT || refusal->error == EOPNOTSUPP ||
		refusal->error == EINVAL);
}

static bool map_rings(struct opev_meter *meter, size_t bytes)
{
	const int result = opev_meter_map(meter, bytes);

	if (result == -EPERM) {
		cli_error("the buffers for the samples exceed the limit on locked memory");
		cli_hint("raise 'ulimit -l' or kernel.perf_event_mlock_kb%s",
			 bytes ? ", or lower --buffer-size" : "");
	} else if (result < 0) {
		cli_error("cannot set up buffers for the samples: %s", strerror(-result));
	}
	return result == 0;
}

static bool open_counters(struct recorder *recorder)
{
	struct streams *const streams = &recorder->streams;
	const struct opev_result *refused = streams_open(streams, recorder->workload.pid);

	if (refused && should_try_clock(recorder, refused->refusal)) {
		cli_warning("sampling %s in place of %s: %s", *cpu_clock, refused->name,
			    refused->refusal->cause);
		streams_free(streams);
		if (!streams_make(streams, recorder->ctx, cpu_clock, &recorder->options))
			return false;
		refused = streams_open(streams, recorder->workload.pid);
	}
	if (refused) {
		refusal_print(refused, "sample");
		return false;
	}
	if (!formulas_review(streams) || !map_rings(streams->meter, recorder->options.ring_bytes))
		return false;
	if (!streams_tracker(streams)->open->id_count) {
		cli_error("what was to be sampled has ended");
		return false;
	}
	warn_of_user_mode(streams->meter, "sampled");
	target_warn_of_children(&recorder->options.target);
	names_finish(streams);
	return true;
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
static void describe_running_tasks(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;
	struct ids processes = { 0 };

	opev_meter_start_tracker(recorder->streams.meter);
	ids_add_all(&cli_arena, &processes, &options->target.ids);
	if (options->target.is_tree)
		tasks_add_descendants(&cli_arena, &processes);

	const size_t hidden = processes_describe(
		&recorder->recording, target_is_on_cpus(&options->target) ? NULL : &processes);

	if (hidden) {
		cli_warning("the mappings of %zu process%s cannot be read, so samples there will "
			    "have no symbols",
			    hidden, hidden == 1 ? "" : "es");
		cli_hint("record as root, or with CAP_SYS_PTRACE");
	}
	recording_drain(&recorder->recording);
}

static bool has_ended(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;
	const struct caught_signal signal = signals_wait(0);

	/* No ring is drained while a command is given its time to stop. */
	if (signals_is_stop(signal.number))
		opev_meter_stop(recorder->streams.meter);
	if (options->command)
		return workload_notice(&recorder->workload, signal);
	return signals_is_stop(signal.number) || opev_meter_target_ended(recorder->streams.meter);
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
		opev_meter_wait(recorder->streams.meter, recorder->signal_fd, ROUND_MS);
		recording_drain(&recorder->recording);
		if (!options->quiet)
			progress_show(&progress, &recorder->recording, monotonic_ns() - started);
	} while (!recorder->recording.file.writer.error && !has_ended(recorder));
	opev_meter_stop(recorder->streams.meter);
	progress_erase(&progress);
}

/* Returns 0 or an errno. */
static int finish_file(struct recorder *recorder)
{
	struct recording *const recording = &recorder->recording;

	recording_drain(recording);
	streams_total(&recorder->streams);
	summary_save_gaps(recording);
	recording_finish(recording, recorder->ctx, &recorder->options);

	const int late_error = destination_close(&recorder->destination);

	return recording->file.writer.error ? recording->file.writer.error : late_error;
}

/* A full disk is no reason to end the user's job. */
static void let_command_finish(struct recorder *recorder)
{
	struct workload *const workload = &recorder->workload;

	streams_free(&recorder->streams);
	if (!recorder->options.command || workload->ended || workload->stop.number)
		return;
	cli_hint("%s runs on without being sampled", workload->name);
	while (!workload_notice(workload, signals_wait(NO_DEADLINE)))
		continue;
}

/* False, once the reason is printed, if the kernel took the counters off the command itself. */
static bool check_followed(const struct recorder *recorder)
{
	if (recorder->options.target.kind != OPEV_TARGET_CHILD || recorder->workload.stop.number)
		return true;

	const char *const lost = opev_meter_lost_child(recorder->streams.meter);

	if (lost)
		cli_error("cannot sample %s: %s", recorder->workload.name, lost);
	else
		opev_meter_check_child(recorder->streams.meter, recorder->workload.user_ns,
				       recorder->workload.system_ns);
	return !lost;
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
		streams_describe(&recorder->streams);
	describe_kernel(recorder);
	if (options->target.kind == OPEV_TARGET_CHILD)
		describe_command(recorder);
	else
		describe_running_tasks(recorder);
	opev_meter_start(recorder->streams.meter);
	if (options->command && !workload_release(&recorder->workload)) {
		destination_abandon(destination);
		return true;
	}

	const uint64_t started = monotonic_ns();

	follow(recorder);
	recorder->streams.elapsed = monotonic_ns() - started;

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
	return streams_make(&recorder->streams, recorder->ctx,
			    options->event_lists ? options->event_lists : usual, options);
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
	streams_free(&recorder.streams);
	opev_ctx_free(recorder.ctx);
	record_options_free(&recorder.options);
	workload_repeat_interrupt(&recorder.workload);
	return status;
}
