/* SPDX-License-Identifier: MIT */
#include "tools/record/recording.h"

#include "support/attr.h"
#include "tools/common/signals.h"

#include <inttypes.h>
#include <unistd.h>

/* How many samples a suggested period should give, at least. */
enum { USEFUL_SAMPLES = 100 };

#define BYTES_PER_MB 1e6
/* Counters start and stop a moment apart, so that their times never quite agree. */
#define FULL_TIME_SHARE 0.99

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* The totals of the streams before `end`, with those that the hardware dropped as lost. */
static struct opev_stream sum(const struct opev_stream *stream, const struct opev_stream *end)
{
	struct opev_stream total = { 0 };

	for (; stream != end; stream = stream->next) {
		total.samples += stream->samples;
		total.throttled += stream->throttled;
		total.lost += stream->lost + stream->dropped;
		total.count += stream->count;
		total.enabled += stream->enabled;
		total.running += stream->running;
		total.overflowed |= stream->overflowed;
		total.may_have_lost |= stream->may_have_lost;
	}
	return total;
}

static struct opev_stream sum_of_all(const struct streams *streams)
{
	return sum(streams->first, streams->tasks);
}

/* Its `enabled` is the time for which the event should have run. */
static struct opev_stream sum_of_event(const struct streams *streams,
				       const struct opev_stream *first)
{
	struct opev_stream total = sum(first, stream_next_event(first));

	if (!first->cgroup)
		total.enabled = streams->tasks->running;
	return total;
}

void progress_show(struct progress *progress, const struct recording *recording,
		   uint64_t elapsed_ns)
{
	const uint64_t second = elapsed_ns / NS_PER_SECOND;

	if (second == progress->shown_second || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	progress->shown_second = second;

	const struct opev_stream total = sum_of_all(recording->streams);

	/* The cursor goes back, so that the command's own lines replace this one. */
	progress->width = fprintf(
		stderr, "opev: %" PRIu64 " s, %" PRIu64 " samples, %" PRIu64 " lost, %.1f MB\r",
		second, total.samples, total.lost,
		(double)recording->file.writer.offset / BYTES_PER_MB);
}

void progress_erase(const struct progress *progress)
{
	if (progress->width > 0)
		fprintf(stderr, "\r%*s\r", progress->width, "");
}

/* The name of the state that decides which of its samples are kept, or NULL. */
static const char *state_of(const struct opev_stream *stream)
{
	const struct opev_state_use use = opev_counter_states(stream->counter);

	return use.during ? use.during : use.state;
}

static bool ran_part_time(const struct opev_stream *first, const struct opev_stream *total)
{
	return (first->is_grouped || (opev_counter_flags(first->counter) & OPEV_COUNTER_CORE)) &&
	       (double)total->running < FULL_TIME_SHARE * (double)total->enabled;
}

static void save_running_time(struct recording *recording, const struct opev_stream *first,
			      const struct opev_stream *total)
{
	const bool has_lost = first->attr->read_format & PERFDATA_FORMAT_LOST;
	struct perfdata_read record = {
		.header.type = PERF_RECORD_READ,
		.pid = UINT32_MAX,
		.tid = UINT32_MAX,
		.reading = { total->count, total->enabled, total->running, .id = first->ids[0] },
	};

	recording_put(recording, first, &record.header,
		      sizeof(record) - (has_lost ? 0 : sizeof(uint64_t)), NULL);
}

/*
 * Sets the samples beside what was counted. A new task's counter starts a whole period, and what
 * is left of one when the task ends is lost: at most a sample for each task. And a clock that fires
 * late skips the periods between, of which only Linux 7.3 tells.
 */
static void doubt_missing_samples(struct recording *recording, const struct opev_stream *first)
{
	enum { TELLING_SAMPLES = 20, TELLING_PERCENT = 10 };
	const struct perf_event_attr *const attr = first->attr;
	const struct opev_stream total = sum_of_event(recording->streams, first);
	const struct opev_stream *const all = recording->streams->tasks;
	const double tasks = attr->inherit ? (double)all->forks : 0;
	const double due =
		attr->freq ? (double)total.running * (double)attr->sample_freq / NS_PER_SECOND
			   : (double)total.count / (double)attr->sample_period;
	const double taken = (double)(total.samples + total.lost);
	const double missed = due - taken < tasks ? due - taken : tasks;
	const double skipped = due - taken - tasks * (double)all->cpu_count - (double)all->id_count;

	if (!total.samples || total.throttled || state_of(first))
		return;
	if (missed >= TELLING_SAMPLES && 100 * missed >= TELLING_PERCENT * (taken + missed))
		recording_doubt(
			recording, first,
			PARTIAL("brief-tasks",
				arena_printf(&cli_arena,
					     "%s: up to %.0f%% is in no sample, so brief tasks "
					     "weigh too little: "
					     "each of %.0f new threads and processes started a "
					     "period of its own",
					     first->name, 100 * missed / (taken + missed), tasks),
				"sample more often, or sample whole CPUs with -s"));
	/* A clock's count takes in the modes that it does not sample, and an idle CPU's time. */
	if (attr_is_clock(attr) && !attr->exclude_user && !attr->exclude_kernel &&
	    !attr->exclude_idle && (attr->inherit || first->cgroup) && skipped >= TELLING_SAMPLES &&
	    100 * skipped >= TELLING_PERCENT * due)
		recording_doubt(recording, first,
				PARTIAL("missed-periods",
					arena_printf(&cli_arena,
						     "%s: the clock fired late, and skipped %.0f%% "
						     "of its periods",
						     first->name, 100 * skipped / due),
					"sample less often"));
}

/* From Linux 6.16 on, a whole group is throttled, and only its leader tells. */
static void doubt_throttled_group(struct recording *recording, const struct opev_stream *first)
{
	const struct opev_stream *const leader = opev_stream_leader(first);

	if (leader->throttled && !first->throttled)
		recording_doubt(recording, first,
				PARTIAL("throttled",
					arena_printf(&cli_arena,
						     "%s: the kernel throttled its group, so "
						     "samples are missing",
						     first->name),
					NULL));
}

static bool missed_new_tasks(const struct streams *streams, const struct opev_stream *first)
{
	return streams->tasks->attr->inherit && !first->attr->inherit && streams->tasks->forks;
}

static void doubt_event(struct recording *recording, const struct opev_stream *first)
{
	const struct streams *const streams = recording->streams;
	const struct opev_stream total = sum_of_event(streams, first);

	if (ran_part_time(first, &total))
		save_running_time(recording, first, &total);
	recording_doubt(recording, first, opev_meter_result(streams->meter, first->index)->doubts);
	doubt_missing_samples(recording, first);
	doubt_throttled_group(recording, first);
	if (recording->saw_compat)
		recording_doubt(recording, first, opev_counter_compat_doubt(first->counter));
	if (total.may_have_lost && !total.lost)
		recording_doubt(recording, first,
				PARTIAL("may-have-lost",
					arena_printf(&cli_arena,
						     "%s: a buffer was full at the end, so samples "
						     "may have been lost",
						     first->name),
					"sample less often, or raise --buffer-size"));
	if (missed_new_tasks(streams, first))
		recording_doubt(
			recording, first,
			PARTIAL("missed-tasks",
				arena_printf(&cli_arena,
					     "%s has no samples from the %" PRIu64 " threads and "
					     "processes that were started, which a probe cannot "
					     "follow without tracefs",
					     first->name, streams->tasks->forks),
				"run as root, or sample their cgroup with -G or whole CPUs with "
				"-s"));
}

void summary_save_gaps(struct recording *recording)
{
	const struct streams *const streams = recording->streams;

	opev_meter_read(streams->meter);
	FOR_EACH_EVENT(first, streams->first)
		doubt_event(recording, first);
	LIST_FOR_EACH(struct sampled_formula, formula, &streams->formulas)
		if (opev_event_approximation(formula->event))
			recording_doubt(
				recording, formula->operands.items[0],
				DOUBT("approximate",
				      arena_printf(&cli_arena, "%s is approximate: %s",
						   formula->name,
						   opev_event_approximation(formula->event)),
				      NULL));
	if (streams->tasks->may_have_lost && !streams->tasks->lost)
		recording_doubt(recording, NULL,
				PARTIAL("may-have-lost",
					"records of new tasks and mappings may have been lost, so "
					"samples may be given to the wrong program",
					"raise --buffer-size"));
	for (const struct opev_stream *stream = streams->first; stream; stream = stream->next) {
		struct perfdata_lost_samples losses = { .header.type = PERF_RECORD_LOST_SAMPLES,
							.count = stream->lost };

		if (losses.count)
			recording_put(recording, stream, &losses.header, sizeof(losses), NULL);
	}
}

static void warn_of_losses(const struct opev_stream *first, const struct opev_stream *total)
{
	const struct perf_event_attr *const attr = first->attr;
	const char *const name = first->name;

	if (total->lost && attr_is_clock(attr) && (attr->exclude_user || attr->exclude_kernel) &&
	    !total->overflowed) {
		cli_warning("%s: the clock fired late, and skipped %" PRIu64
			    " periods in all modes",
			    name, total->lost);
	} else if (total->lost) {
		cli_warning("%s: %s%" PRIu64 " of %" PRIu64 " samples were lost", name,
			    total->may_have_lost ? "at least " : "", total->lost,
			    total->lost + total->samples);
	}
	if (total->lost)
		cli_hint("sample less often%s%s",
			 total->overflowed ? ", or raise --buffer-size" : "",
			 total->overflowed && first->attr->sample_stack_user
				 ? "; --call-graph fp has far smaller samples"
				 : "");
	if (total->throttled) {
		cli_warning("%s: the kernel throttled sampling %" PRIu64
			    " time%s, so samples are missing",
			    name, total->throttled, plural(total->throttled));
		cli_hint("sample less often, or raise kernel.perf_event_max_sample_rate");
	}
}

static void explain_emptiness(const struct opev_stream *first, uint64_t count)
{
	const struct perf_event_attr *const attr = first->attr;
	const bool is_clock = attr_is_clock(attr);
	uint64_t period = 1;

	if (count == 0) {
		cli_warning("%s has no samples: the event never occurred", first->name);
		return;
	}
	while (period <= count / USEFUL_SAMPLES / 10)
		period *= 10;
	if (period < stream_least_period(first))
		period = stream_least_period(first);
	/* A clock's count takes in the modes that it does not sample. */
	if (is_clock && (attr->exclude_user || attr->exclude_kernel))
		cli_warning("%s has no samples: none fell in its mode, in %" PRIu64
			    " ns of CPU time",
			    first->name, count);
	else if (attr->type == PERF_TYPE_TRACEPOINT && !attr->freq && attr->sample_period == 1)
		cli_warning("%s has no samples: other tasks caused all %" PRIu64
			    " hits, which the kernel also counts for the task that they are about",
			    first->name, count);
	else if (attr->freq)
		cli_warning("%s has no samples: it counted only %" PRIu64 "%s", first->name, count,
			    is_clock ? " ns" : "");
	else
		cli_warning("%s has no samples: it counted %" PRIu64
			    "%s in all, and no thread reached the period of %" PRIu64 " on one CPU",
			    first->name, count, is_clock ? " ns" : "",
			    (uint64_t)attr->sample_period);
	if (attr->freq || period < attr->sample_period)
		cli_hint("try a period of %" PRIu64 ", as in -e NAME:%" PRIu64, period, period);
}

/* Whether one of the event's counters must have overflowed. Each task has one on each CPU. */
static bool was_due_interrupts(const struct streams *streams, const struct opev_stream *first,
			       uint64_t count)
{
	/* At a frequency, the first period is as short as the PMU allows. */
	enum { FIRST_PERIOD = 10000, MARGIN = 2 };
	const struct opev_stream *const tasks = streams->tasks;
	const uint64_t counters =
		tasks->id_count + (first->attr->inherit ? tasks->forks : 0) * tasks->cpu_count;

	return (opev_counter_flags(first->counter) & OPEV_COUNTER_CORE) &&
	       count / MARGIN / counters >=
		       (first->attr->freq ? FIRST_PERIOD : first->attr->sample_period);
}

static void warn_of_event(const struct streams *streams, const struct opev_stream *first)
{
	const struct opev_stream total = sum_of_event(streams, first);

	warn_of_losses(first, &total);
	if (ran_part_time(first, &total)) {
		cli_warning(
			"%s was on the PMU for %.1f%% of the time, and has samples only from then",
			first->name, 100.0 * (double)total.running / (double)total.enabled);
		if (opev_meter_result(streams->meter, first->index)->only_cpus)
			cli_hint("some kinds of core lack it; taskset keeps a program off them");
		else
			cli_hint("sample fewer events at once");
	}
	if (first->cgroup && !total.enabled)
		cli_warning("%s has no samples: nothing ran in the cgroup", first->name);
	if (total.samples || total.lost || !total.running || missed_new_tasks(streams, first))
		return;
	if (state_of(first) && total.count) {
		cli_warning("%s has no samples: none fell in an episode of %s%s", first->name,
			    state_of(first),
			    opev_counter_states(first->counter).longer_ns ? " that was long enough"
									  : "");
		return;
	}
	if (!was_due_interrupts(streams, first, total.count)) {
		explain_emptiness(first, total.count);
		return;
	}
	cli_warning("%s has no samples: it counted %" PRIu64 ", but the PMU sent no interrupts, as "
		    "happens in some virtual machines and with some firmware",
		    first->name, total.count);
	cli_hint("sample with -e cpu-clock, which needs none; 'opev count' works too");
}

void summary_warn_of_gaps(const struct recording *recording)
{
	const struct streams *const streams = recording->streams;
	const struct opev_stream *const tasks = streams->tasks;

	if (tasks->lost) {
		cli_warning("records of new tasks and mappings were lost, so samples may be given "
			    "to the wrong program");
		cli_hint("raise --buffer-size");
	}
	if (recording->saw_outsiders) {
		cli_warning(
			"tasks outside this PID namespace were sampled, and cannot be told apart");
		cli_hint("record in the host's namespace, as with docker's --pid=host");
	}
	if (!sum_of_all(streams).running && !tasks->running) {
		cli_warning("there are no samples: the processes never ran while being sampled");
		return;
	}
	FOR_EACH_EVENT(first, streams->first)
		warn_of_event(streams, first);
}

void summary_print(const struct recording *recording, const char *path)
{
	const struct streams *const streams = recording->streams;
	const uint64_t samples = sum_of_all(streams).samples;

	if (!stream_next_event(streams->first)->event) {
		fprintf(stderr, "opev: wrote %" PRIu64 " sample%s of %s to %s\n", samples,
			plural(samples), streams->first->name, path);
		return;
	}
	fprintf(stderr, "opev: wrote %" PRIu64 " sample%s to %s\n", samples, plural(samples), path);
	FOR_EACH_EVENT(first, streams->first)
		fprintf(stderr, "%12" PRIu64 "  %s\n", sum_of_event(streams, first).samples,
			first->name);
}
