/* SPDX-License-Identifier: MIT */
#include "tools/record/streams.h"

#include "tools/perfdata/format.h"
#include "tools/session/cpus.h"
#include "tools/session/kernel_file.h"
#include "tools/specs.h"
#include "tools/workload/signals.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	/* A prime, which does not keep step with the tick or with work that has a round period. */
	DEFAULT_FREQUENCY = 3989,
	/* The kernel stretches a clock's shorter period to this, and does not say so. */
	LEAST_CLOCK_PERIOD_NS = 10000,
};

struct maker {
	struct streams *streams;
	const struct record_options *options;
	uint64_t top_frequency;
};

struct stream *streams_tracker(const struct streams *streams)
{
	return &streams->items[streams->count - 1];
}

struct stream *stream_next_event(struct stream *stream)
{
	const struct opev_event *const event = stream->event;

	while (stream->event == event)
		stream++;
	return stream;
}

bool streams_see_kernel(const struct streams *streams)
{
	for (size_t i = 0; i < streams->count; i++)
		if (!streams->items[i].attr.exclude_kernel)
			return true;
	return false;
}

uint64_t stream_least_period(const struct stream *stream)
{
	const uint64_t honoured = counter_is_clock(&stream->attr) ? LEAST_CLOCK_PERIOD_NS : 1;
	const uint64_t advised = opev_event_min_period(stream->event);

	return advised > honoured ? advised : honoured;
}

static struct stream *append(struct streams *streams, const char *name)
{
	streams->items =
		cli_must(reallocarray(streams->items, streams->count + 1, sizeof(struct stream)));

	struct stream *const stream = &streams->items[streams->count++];

	*stream = (struct stream){ .name = cli_must(strdup(name)) };
	return stream;
}

/* Faults and the like come in bursts, which a period that chases a frequency weighs badly. */
static bool is_occasional(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	       (attr->type == PERF_TYPE_SOFTWARE && !counter_is_clock(attr));
}

static void choose_rate(const struct maker *maker, struct stream *stream)
{
	struct perf_event_attr *const attr = &stream->attr;

	if (opev_event_period(stream->event)) {
		attr->sample_period = opev_event_period(stream->event);
	} else if (maker->options->frequency) {
		attr->freq = 1;
		attr->sample_freq = maker->options->frequency;
	} else if (is_occasional(attr)) {
		attr->sample_period = stream_least_period(stream);
	} else {
		/* At the kernel's limit itself, some ticks would be throttled. */
		const uint64_t safe = (maker->top_frequency + 1) / 2;

		attr->freq = 1;
		attr->sample_freq = safe < DEFAULT_FREQUENCY ? safe : DEFAULT_FREQUENCY;
	}
}

static void choose_fields(const struct record_options *options, struct perf_event_attr *attr)
{
	const bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;

	attr->sample_type = PERF_SAMPLE_IP;
	/* Asked for the period, a software event ignores a fixed one and samples every time. */
	if (attr->freq || (is_tracepoint && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (is_tracepoint)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (options->call_graph) {
		const long limit = kernel_file_number("/proc/sys/kernel/perf_event_max_stack", 0);

		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		/* It is the default, but a report needs it to tell which chains were cut. */
		attr->sample_max_stack = limit > 0 && limit <= UINT16_MAX ? (uint16_t)limit : 0;
	}
	/* Newer kernels want privileges for a kernel chain, even if no sample could have one. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
}

static struct refusal refuse_rate(const struct maker *maker, const struct perf_event_attr *attr)
{
	const uint64_t period =
		attr->freq ? NS_PER_SECOND / attr->sample_freq : attr->sample_period;

	if (attr->freq && attr->sample_freq > maker->top_frequency)
		return (struct refusal){
			.cause = cli_format("the kernel allows at most %" PRIu64 " Hz",
					    maker->top_frequency),
			.remedy =
				cli_format("lower -F, or raise kernel.perf_event_max_sample_rate"),
		};
	if (counter_is_clock(attr) && period < LEAST_CLOCK_PERIOD_NS)
		return (struct refusal){
			.cause = cli_format("a clock's period is in nanoseconds, and the kernel "
					    "keeps none shorter than %d",
					    LEAST_CLOCK_PERIOD_NS),
			.remedy = cli_format("a period of 1000000 gives 1000 samples a second"),
		};
	return (struct refusal){ 0 };
}

static struct refusal refuse_stream(const struct maker *maker, const struct opev_ctx *ctx,
				    const struct stream *stream)
{
	const struct refusal foreign = counter_refuse_foreign(ctx, stream->counter);

	if (foreign.cause)
		return foreign;
	if ((opev_counter_flags(stream->counter) & OPEV_COUNTER_MACHINE_WIDE) &&
	    maker->options->target != RECORD_CPUS)
		return (struct refusal){
			.cause =
				cli_format("its counter is machine-wide, and cannot follow a task"),
			.remedy = cli_format("use 'opev count'"),
		};
	if (stream->attr.type == PERF_TYPE_SOFTWARE && stream->attr.config == PERF_COUNT_SW_DUMMY)
		return (struct refusal){ .cause = cli_format("it never occurs") };
	return refuse_rate(maker, &stream->attr);
}

static bool add_counter(struct maker *maker, struct opev_ctx *ctx, struct opev_plan *plan,
			const struct counter_view *view)
{
	struct stream *const stream = append(maker->streams, opev_event_name(view->event));

	stream->plan = plan;
	stream->event = view->event;
	stream->counter = view->counter;
	stream->attr = view->attr;
	cpus_of_counter(view->counter, maker->streams->sampled_cpus, &stream->cpus);
	choose_rate(maker, stream);
	choose_fields(maker->options, &stream->attr);

	struct refusal refusal = refuse_stream(maker, ctx, stream);
	const bool accepted = !refusal.cause;

	if (!accepted)
		refusal_print(&refusal, "sample", stream->name);
	refusal_free(&refusal);
	return accepted;
}

static bool is_repeat(const struct streams *streams, const char *spec)
{
	for (size_t i = 0; i < streams->count; i++)
		if (strcmp(streams->items[i].spec, spec) == 0)
			return true;
	return false;
}

static bool add_spec(struct opev_ctx *ctx, const char *spec, void *user)
{
	struct maker *const maker = user;
	const size_t count_before = maker->streams->count;
	struct opev_plan *plan;
	struct counter_view view;
	bool accepted = true;

	if (is_repeat(maker->streams, spec))
		return true;
	if (opev_resolve_sampling(ctx, spec, &plan) < 0) {
		cli_print_diag(NULL, opev_ctx_error(ctx));
		return false;
	}
	cli_print_warnings(plan);
	for (struct counter_walk walk = { .plan = plan }; accepted && next_counter(&walk, &view);)
		accepted = add_counter(maker, ctx, plan, &view);
	for (size_t i = count_before; i < maker->streams->count; i++)
		maker->streams->items[i].spec = cli_must(strdup(spec));
	if (accepted && maker->streams->count - count_before < opev_plan_count(plan)) {
		cli_error(
			"cannot sample %s: it needs newer kernel headers than opev was built with",
			spec);
		accepted = false;
	}
	if (maker->streams->count == count_before)
		opev_plan_free(plan);
	return accepted;
}

static bool review_event(struct stream *first)
{
	size_t cpu_count = 0;

	for (const struct stream *stream = first; stream->event == first->event; stream++)
		cpu_count += stream->cpus.count;
	if (cpu_count == 0) {
		cli_error("cannot sample %s: it works on none of the CPUs being sampled",
			  first->name);
		return false;
	}
	if (!first->attr.freq && first->attr.sample_period < stream_least_period(first))
		cli_warning("the period of %s is below the %" PRIu64 " that its file advises",
			    first->name, stream_least_period(first));
	return true;
}

/* A process that runs on a sampled CPU may have mapped its code on any other. */
static void add_tracker(struct streams *streams, const struct ids *online)
{
	struct stream *const tracker = append(streams, "dummy:u");

	tracker->attr = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IP,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
	};
	ids_add_all(&tracker->cpus, online);
}

/* All streams have the same sample id, so that a reader can find any record's time. */
static void add_common_settings(struct streams *streams, const struct record_options *options)
{
	bool with_cpu = options->separate_cpu || options->target == RECORD_CPUS;

	for (size_t i = 0; i < streams->count; i++)
		with_cpu |= streams->items[i].attr.type == PERF_TYPE_TRACEPOINT;
	for (size_t i = 0; i < streams->count; i++) {
		struct perf_event_attr *const attr = &streams->items[i].attr;

		attr->size = sizeof(*attr);
		attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				     (with_cpu ? PERF_SAMPLE_CPU : 0);
		attr->sample_id_all = 1;
		attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				    PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID |
				    PERFDATA_FORMAT_LOST;
		attr->disabled = 1;
		attr->inherit = options->target != RECORD_CPUS;
		attr->enable_on_exec = options->target == RECORD_COMMAND;
	}
}

bool streams_make(struct streams *streams, struct opev_ctx *ctx, const char *const *lists,
		  const struct record_options *options, const struct ids *online)
{
	const bool some_cpus = options->target == RECORD_CPUS && options->target_ids.count;
	const long top = kernel_file_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
	struct maker maker = { .streams = streams,
			       .options = options,
			       .top_frequency = top > 0 ? (uint64_t)top : INT32_MAX };
	bool accepted = true, has_frequency = false;

	streams->sampled_cpus = some_cpus ? &options->target_ids : online;
	if (!cpus_check_online(streams->sampled_cpus, online))
		return false;
	for (; *lists; lists++)
		accepted &= for_each_in_list(ctx, *lists, add_spec, &maker);
	add_tracker(streams, online);
	add_common_settings(streams, options);
	for (struct stream *first = streams->items; accepted && first->event;
	     first = stream_next_event(first)) {
		accepted = review_event(first);
		has_frequency |= first->attr.freq;
	}
	if (accepted && options->frequency && !has_frequency)
		cli_warning("-F has no effect, since each event has a period of its own");
	return accepted;
}

void streams_free(struct streams *streams)
{
	for (size_t i = streams->count; i-- > 0;) {
		struct stream *const stream = &streams->items[i];

		if (i == 0 || stream[-1].plan != stream->plan)
			opev_plan_free(stream->plan);
		ids_free(&stream->cpus);
		free(stream->spec);
		free(stream->name);
	}
	free(streams->items);
	*streams = (struct streams){ 0 };
}
