/* SPDX-License-Identifier: MIT */
/* opev record: sets the counters up, and copies their records to a file until the end. */
#include "support/attr.h"
#include "tools/commands.h"
#include "tools/common/oprofile.h"
#include "tools/common/workload.h"
#include "tools/record/destination.h"
#include "tools/record/recording.h"

#include <stdlib.h>
#include <unistd.h>

enum {
	/* The longest that a sample waits in a ring, and so the most that SIGKILL can take. */
	ROUND_MS = 100,
	/* While a cgroup is gone, so that little is missed when it is made again. */
	QUICK_ROUND_MS = 10,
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
	return !recorder->options.event_lists && !attr_is_clock(recorder->streams.first->attr) &&
	       (refusal->kind == OPEV_REFUSED_ABSENT || refusal->error == EOPNOTSUPP ||
		refusal->error == EINVAL);
}

static int map_rings(struct opev_meter *meter, size_t bytes)
{
	const int result = opev_meter_map(meter, bytes);

	if (result == -EPERM) {
		cli_error("the buffers for the samples exceed the limit on locked memory");
		cli_hint("raise 'ulimit -l' or kernel.perf_event_mlock_kb%s",
			 bytes ? ", or lower --buffer-size" : "");
	} else if (result < 0) {
		cli_error("cannot set up buffers for the samples: %s", strerror(-result));
	}
	return result;
}

static int open_counters(struct recorder *recorder)
{
	struct streams *const streams = &recorder->streams;
	const struct opev_result *refused = streams_open(streams, recorder->workload.pid);

	if (refused && should_try_clock(recorder, refused->refusal)) {
		cli_warning("sampling %s in place of %s: %s", *cpu_clock, refused->name,
			    refused->refusal->cause);
		streams_free(streams);
		if (streams_make(streams, recorder->ctx, cpu_clock, &recorder->options) < 0)
			return -EINVAL;
		refused = streams_open(streams, recorder->workload.pid);
	}
	if (refused)
		refusal_print(refused, "sample");
	if (refused || streams_name(streams) < 0 ||
	    map_rings(streams->meter, recorder->options.ring_bytes) < 0)
		return -EINVAL;
	if (!streams->tasks->id_count) {
		cli_error("what was to be sampled has ended");
		return -ESRCH;
	}
	warn_of_user_mode(streams->meter, "sampled");
	return 0;
}

/* The stream of tasks has run since it was mapped, so no mapping falls between it and /proc. */
static void describe_past(struct recorder *recorder)
{
	struct recording *const recording = &recorder->recording;
	const struct opev_stream *stream = recorder->streams.first;

	while (stream && stream->attr->exclude_kernel)
		stream = stream->next;
	if (stream)
		kernel_describe(recording);
	if (recorder->options.target.kind != OPEV_TARGET_CHILD) {
		processes_describe(recording);
		recording_drain(recording);
		return;
	}
	/* The kernel renames the task a moment after sampling starts. */
	recording_add_thread(recording, recorder->workload.pid, recorder->workload.pid,
			     arena_printf(&cli_arena, "%.*s", TASK_NAME_SIZE - 1,
					  basename(*recorder->options.command)));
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

	/* Scripts wait for these lines. */
	if (oprofile && !options->quiet)
		fputs("operf: Profiler started\n", stderr);
	if (!options->command && !options->quiet && oprofile)
		oprofile_say_how_to_stop("profiling");
	else if (!options->command && !options->quiet)
		fprintf(stderr, "opev: recording; press Ctrl-C, or run 'kill -INT %d', to stop\n",
			getpid());
	do {
		const bool awaits_cgroup = opev_meter_renew_cgroups(recorder->streams.meter);

		opev_meter_wait(recorder->streams.meter, recorder->signal_fd,
				awaits_cgroup ? QUICK_ROUND_MS : ROUND_MS);
		recording_drain(&recorder->recording);
		if (!options->quiet)
			progress_show(&progress, &recorder->recording, monotonic_ns() - started);
	} while (!recorder->recording.file.writer.error && !has_ended(recorder));
	opev_meter_stop(recorder->streams.meter);
	recorder->recording.elapsed_ns = monotonic_ns() - started;
	progress_erase(&progress);
}

static int finish_file(struct recorder *recorder)
{
	struct recording *const recording = &recorder->recording;

	recording_drain(recording);
	if (recorder->workload.ended && !recorder->workload.stop.number &&
	    !opev_meter_lost_child(recorder->streams.meter))
		opev_meter_check_child(recorder->streams.meter, recorder->workload.user_ns,
				       recorder->workload.system_ns);
	recording_doubt(recording, NULL, workload_doubt(&recorder->workload, &cli_arena));
	/* The kernel tells only of those that the target loads. */
	if (recording->has_kernel)
		kernel_describe_programs(recording);
	recording->exit_status = workload_exit_status(&recorder->workload);
	summary_save_gaps(recording);
	recording_finish(recording);
	unwinding_finish(recording, recorder->destination.made_file);

	const int late_error = destination_close(&recorder->destination);

	return recording->file.writer.error ? -recording->file.writer.error : late_error;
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

/* Fails, once the reason is printed, if the kernel took the counters off the command itself. */
static int check_followed(const struct recorder *recorder)
{
	if (recorder->workload.stop.number)
		return 0;

	const char *const lost = opev_meter_lost_child(recorder->streams.meter);

	if (lost)
		cli_error("cannot sample %s: %s", recorder->workload.name, lost);
	return lost ? -EPERM : 0;
}

/* A command that cannot run is no failure of opev's, and has its own exit status. */
static int record(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;
	struct destination *const destination = &recorder->destination;
	struct recording *const recording = &recorder->recording;

	*recording = (struct recording){ .streams = &recorder->streams,
					 .options = options,
					 .ctx = recorder->ctx };
	unwinding_begin(recording, destination->made_file);
	recording_begin(recording, destination->fd);
	if (recording->file.writer.error) {
		cli_error("cannot write %s: %s", destination->path,
			  strerror(recording->file.writer.error));
		destination_abandon(destination);
		return -EIO;
	}
	if (options->verbose)
		streams_describe(&recorder->streams);
	recording_doubt(recording, NULL, target_warn_of_children(&options->target));
	describe_past(recorder);
	opev_meter_start(recorder->streams.meter);
	if (options->command && workload_release(&recorder->workload) < 0) {
		destination_abandon(destination);
		return oprofile ? -ENOEXEC : 0;
	}
	follow(recorder);

	const int error = finish_file(recorder);

	if (error) {
		cli_error("cannot write %s: %s", destination->path, strerror(-error));
		cli_hint("the profile is partial; 'opev report' reads what was written");
		let_command_finish(recorder);
		return error;
	}
	if (check_followed(recorder) < 0) {
		destination_abandon(destination);
		return -EPERM;
	}
	summary_warn_of_gaps(recording);
	if (!options->quiet)
		summary_print(recording, destination->path);
	if (!options->quiet && oprofile)
		fputs("\nProfiling done.\n", stderr);
	return 0;
}

static int run(struct recorder *recorder)
{
	const struct record_options *const options = &recorder->options;
	const char *const *const usual = !opev_ctx_has_core_pmu(recorder->ctx) ? cpu_clock
					 : oprofile && !options->frequency
						 ? oprofile_default_list(recorder->ctx, true)
						 : cycles;
	const char *const *const command = options->command;

	if ((options->vmlinux && kernel_check_image(options->vmlinux) < 0) ||
	    streams_make(&recorder->streams, recorder->ctx,
			 options->event_lists ? options->event_lists : usual,
			 &recorder->options) < 0)
		return EXIT_FAILURE;
	signals_catch();
	recorder->signal_fd = signals_descriptor();
	if (command && workload_start(&recorder->workload, command) < 0)
		return EXIT_FAILURE;

	/* The file comes last, so that a refusal leaves the current profile in place. */
	const bool succeeded = open_counters(recorder) == 0 &&
			       destination_open(&recorder->destination, &recorder->options) == 0 &&
			       record(recorder) == 0;
	const int status = command ? workload_finish(&recorder->workload) : EXIT_SUCCESS;

	if (succeeded && oprofile)
		return oprofile_exit_status(command, status);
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
	streams_free(&recorder.streams);
	opev_ctx_free(recorder.ctx);
	free(recorder.options.vmlinux);
	if (!oprofile)
		workload_repeat_interrupt(&recorder.workload);
	return status;
}
