/* SPDX-License-Identifier: MIT */
#include "tools/record/summary.h"

#include "support/attr.h"
#include "tools/common/cli.h"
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

static struct stream_totals sum(const struct stream *stream, const struct stream *end)
{
	struct stream_totals total = { 0 };

	for (; stream < end; stream++) {
		total.samples += stream->totals.samples;
		total.throttled += stream->totals.throttled;
		total.lost += stream->totals.lost + stream->totals.dropped;
		total.count += stream->totals.count;
		total.enabled += stream->totals.enabled;
		total.running += stream->totals.running;
		total.saw_outsiders |= stream->totals.saw_outsiders;
		total.overflowed |= stream->totals.overflowed;
		total.may_have_lost |= stream->totals.may_have_lost;
	}
	return total;
}

static struct stream_totals sum_of_all(const struct streams *streams)
{
	return sum(streams->items, streams_tracker(streams));
}

void progress_show(struct progress *progress, const struct recording *recording,
		   uint64_t elapsed_ns)
{
	const uint64_t second = elapsed_ns / NS_PER_SECOND;

	if (second == progress->shown_second)
		return;
	progress->shown_second = second;
	if (tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;

	const struct stream_totals total = sum_of_all(recording->streams);

	/* The cursor goes back, so that the command's own lines replace this one. */
	progress->width = fprintf(
		stderr, "opev: %" PRIu64 " s, %" PRIu64 " samples, %" PRIu64 " lost, %.1f MB\r",
		second, total.samples, total.lost,
		(double)recording->file.writer.offset / BYTES_PER_MB);
}

void progress_erase(struct progress *progress)
{
	if (progress->width > 0)
		fprintf(stderr, "\r%*s\r", progress->width, "");
	progress->width = 0;
}

static struct opev_reading running_time(const struct streams *streams, struct stream *first)
{
	const struct stream_totals total = sum(first, stream_next_event(first));

	return (struct opev_reading){ .count = total.count,
				      .enabled = first->open->cgroup ? total.enabled : streams->due,
				      .running = total.running };
}

static bool ran_part_time(const struct stream *first, const struct opev_reading *reading)
{
	const bool competes = (opev_counter_flags(first->counter) & OPEV_COUNTER_CORE) ||
			      opev_plan_is_group(first->plan);

	return competes && (double)reading->running < FULL_TIME_SHARE * (double)reading->enabled;
}

/*
 * A new task's counter starts a whole period, and what is left of one when the task ends is lost.
 * That is at most a sample for each task, and at most what was counted and is in no sample.
 */
static void doubt_brief_tasks(struct recording *recording, struct stream *first)
{
	enum { TELLING_SAMPLES = 20, TELLING_PERCENT = 10 };
	const struct perf_event_attr *const attr = &first->attr;
	const struct stream_totals total = sum(first, stream_next_event(first));
	const double tasks = (double)streams_tracker(recording->streams)->totals.forks;
	const double due =
		attr->freq ? (double)total.running * (double)attr->sample_freq / NS_PER_SECOND
			   : (double)total.count / (double)attr->sample_period;
	const double taken = (double)(total.samples + total.lost);
	const double missed = due - taken < tasks ? due - taken : tasks;

	if (!attr->inherit || !total.samples || total.throttled || missed < TELLING_SAMPLES ||
	    100 * missed < TELLING_PERCENT * (taken + missed))
		return;

	const char *const doubt =
		cli_must(arena_printf(&cli_arena,
				      "%s: up to %.0f%% is in no sample, so brief tasks weigh too "
				      "little: each of %.0f new threads "
				      "and processes started a period of its own",
				      first->name, 100 * missed / (taken + missed), tasks));

	cli_warning("%s", doubt);
	cli_hint("sample more often, or sample whole CPUs with -s");
	CLI_APPEND(&recording->doubts, doubt);
}

static bool missed_new_tasks(const struct streams *streams, const struct stream *first)
{
	const struct stream *const tracker = streams_tracker(streams);

	return tracker->attr.inherit && !first->attr.inherit && tracker->totals.forks;
}

static void doubt_probe(struct recording *recording, const struct stream *first)
{
	const char *const doubt = cli_must(arena_printf(
		&cli_arena,
		"%s has no samples from the %" PRIu64
		" threads and processes that were started, which a probe cannot follow",
		first->name, streams_tracker(recording->streams)->totals.forks));

	cli_warning("%s", doubt);
	cli_hint("sample their cgroup with -G, or whole CPUs with -s");
	CLI_APPEND(&recording->doubts, doubt);
}

void summary_save_gaps(struct recording *recording)
{
	const struct streams *const streams = recording->streams;

	for (size_t i = 0; i < streams->count; i++)
		recording_add_losses(recording, &streams->items[i]);
	for (struct stream *first = streams->items; first->event;
	     first = stream_next_event(first)) {
		const struct opev_reading reading = running_time(streams, first);

		if (ran_part_time(first, &reading))
			recording_add_running_time(recording, first, &reading);
		doubt_brief_tasks(recording, first);
		if (missed_new_tasks(streams, first))
			doubt_probe(recording, first);
	}
}

static void warn_of_losses(const char *name, const struct stream_totals *total)
{
	if (total->lost)
		cli_warning("%s: %s%" PRIu64 " of %" PRIu64 " samples were lost", name,
			    total->may_have_lost ? "at least " : "", total->lost,
			    total->lost + total->samples);
	else if (total->may_have_lost)
		cli_warning("%s: a buffer was full at the end, so samples may have been lost",
			    name);
	if (total->lost || total->may_have_lost)
		cli_hint("sample less often%s",
			 total->overflowed ? ", or raise --buffer-size" : "");
	if (total->throttled) {
		cli_warning("%s: the kernel throttled sampling %" PRIu64
			    " time%s, so samples are missing",
			    name, total->throttled, plural(total->throttled));
		cli_hint("sample less often, or raise kernel.perf_event_max_sample_rate");
	}
}

static void explain_emptiness(const struct stream *first, uint64_t count)
{
	const struct perf_event_attr *const attr = &first->attr;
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
static bool was_due_interrupts(const struct streams *streams, const struct stream *first,
			       uint64_t count)
{
	/* At a frequency, the first period is as short as the PMU allows. */
	enum { FIRST_PERIOD = 10000, MARGIN = 2 };
	const struct stream *const tracker = streams_tracker(streams);
	const uint64_t counters =
		tracker->open->id_count +
		(first->attr.inherit ? tracker->totals.forks : 0) * tracker->open->cpu_count;

	return (opev_counter_flags(first->counter) & OPEV_COUNTER_CORE) &&
	       count / MARGIN / counters >=
		       (first->attr.freq ? FIRST_PERIOD : first->attr.sample_period);
}

static void warn_of_event(const struct streams *streams, struct stream *first)
{
	const struct stream_totals total = sum(first, stream_next_event(first));
	const struct opev_reading reading = running_time(streams, first);

	warn_of_losses(first->name, &total);
	if (ran_part_time(first, &reading)) {
		cli_warning(
			"%s was on the PMU for %.1f%% of the time, and has samples only from then",
			first->name, 100.0 * (double)reading.running / (double)reading.enabled);
		if (opev_meter_result(streams->meter, first->open->index)->only_cpus)
			cli_hint("some kinds of core lack it; taskset keeps a program off them");
		else
			cli_hint("sample fewer events at once");
	}
	if (first->open->cgroup && !total.enabled)
		cli_warning("%s has no samples: nothing ran in the cgroup", first->name);
	if (total.samples || total.lost || !total.running || missed_new_tasks(streams, first))
		return;
	if (!was_due_interrupts(streams, first, total.count)) {
		explain_emptiness(first, total.count);
		return;
	}
	cli_warning("%s has no samples: it counted %" PRIu64 ", but the PMU sent no interrupts, as "
		    "happens in some virtual machines and with some firmware",
		    first->name, total.count);
	cli_hint("sample with -e cpu-clock, which needs none; 'opev count' works too");
}

void summary_warn_of_gaps(const struct streams *streams)
{
	const struct stream_totals *const tracked = &streams_tracker(streams)->totals;

	if (tracked->lost || tracked->may_have_lost) {
		cli_warning("records of new tasks and mappings %s lost, so samples may be given to "
			    "the wrong program",
			    tracked->lost ? "were" : "may have been");
		cli_hint("raise --buffer-size");
	}
	if (sum_of_all(streams).saw_outsiders) {
		cli_warning(
			"tasks outside this PID namespace were sampled, and cannot be told apart");
		cli_hint("record in the host's namespace, as with docker's --pid=host");
	}
	if (!sum_of_all(streams).running && !streams->due) {
		cli_warning("there are no samples: the processes never ran while being sampled");
		return;
	}
	for (struct stream *first = streams->items; first->event; first = stream_next_event(first))
		warn_of_event(streams, first);
}

void summary_print(const struct recording *recording, const char *path)
{
	const struct streams *const streams = recording->streams;
	const uint64_t samples = sum_of_all(streams).samples;

	if (!stream_next_event(streams->items)->event) {
		fprintf(stderr, "opev: wrote %" PRIu64 " sample%s of %s to %s\n", samples,
			plural(samples), streams->items->name, path);
		return;
	}
	fprintf(stderr, "opev: wrote %" PRIu64 " sample%s to %s\n", samples, plural(samples), path);
	for (struct stream *first = streams->items; first->event; first = stream_next_event(first))
		fprintf(stderr, "%12" PRIu64 "  %s\n", sum(first, stream_next_event(first)).samples,
			first->name);
}
