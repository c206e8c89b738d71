/* SPDX-License-Identifier: MIT */
#include "tools/record/streams.h"

#include "support/attr.h"
#include "support/clock.h"
#include "support/file.h"
#include "tools/common/cli.h"
#include "tools/perfdata/registers.h"
#include "tools/perfdata/spool.h"

#include <inttypes.h>

enum {
	/* A prime, which does not keep step with the tick or with work that has a round period. */
	DEFAULT_FREQUENCY = 3989,
	/* The kernel stretches a clock's shorter period to this, and does not say so. */
	LEAST_CLOCK_PERIOD_NS = 10000,
	/* So many copies of the stack wake the recorder, long before half of the ring is used. */
	BURST_SAMPLES = 64,
};

const struct opev_stream *stream_next_event(const struct opev_stream *first)
{
	const struct opev_stream *stream = first;

	while (stream->event == first->event && stream->cgroup == first->cgroup)
		stream = stream->next;
	return stream;
}

uint64_t stream_least_period(const struct opev_stream *stream)
{
	const uint64_t honoured = attr_is_clock(stream->attr) ? LEAST_CLOCK_PERIOD_NS : 1;
	const uint64_t advised = opev_event_min_period(stream->event);

	return advised > honoured ? advised : honoured;
}

/* Faults and the like come in bursts, which a period that chases a frequency weighs badly. */
static bool is_occasional(const struct opev_stream *stream)
{
	const struct perf_event_attr *const attr = stream->attr;

	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	       opev_counter_probe(stream->counter) ||
	       (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));
}

static void choose_rate(const struct opev_stream *stream, uint64_t frequency,
			uint64_t top_frequency)
{
	struct perf_event_attr *const attr = stream->attr;

	if (opev_event_period(stream->event)) {
		attr->sample_period = opev_event_period(stream->event);
	} else if (frequency) {
		attr->freq = 1;
		attr->sample_freq = frequency;
	} else if (is_occasional(stream)) {
		attr->sample_period = stream_least_period(stream);
	} else {
		/* At the kernel's limit itself, some ticks would be throttled. */
		const uint64_t safe = (top_frequency + 1) / 2;

		attr->freq = 1;
		attr->sample_freq = safe < DEFAULT_FREQUENCY ? safe : DEFAULT_FREQUENCY;
	}
}

static void choose_fields(const struct record_options *options, const struct opev_stream *stream)
{
	struct perf_event_attr *const attr = stream->attr;
	const bool is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT;

	attr->sample_type = PERF_SAMPLE_IP;
	/* Asked for the period, a software event ignores a fixed one and samples every time. */
	if (attr->freq || (is_tracepoint && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	if (is_tracepoint)
		attr->sample_type |= PERF_SAMPLE_RAW;
	if (options->call_graph) {
		const long limit = file_read_number("/proc/sys/kernel/perf_event_max_stack", 0);

		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		/* It is the default, but a report needs it to tell which chains were cut. */
		attr->sample_max_stack = limit > 0 && limit <= UINT16_MAX ? (uint16_t)limit : 0;
	}
	if (options->stack_bytes || options->unwinds) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = register_set_find(NULL, 0)->mask;
		attr->sample_stack_user = options->stack_bytes;
		/* With frame pointers, the kernel's chain goes on where the copy ends. */
		attr->exclude_callchain_user = !options->unwinds;
	}
	/* A burst must find room in the ring. */
	if (options->unwinds)
		attr->sample_stack_user =
			is_occasional(stream) ? SPOOL_STACK_BYTES / 2 : SPOOL_STACK_BYTES;
	if (options->unwinds && is_occasional(stream))
		attr->wakeup_events = BURST_SAMPLES;
	/* Newer kernels want privileges for a kernel chain, even if no sample could have one. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
}

static int check_rate(const struct opev_stream *stream, uint64_t top_frequency)
{
	const struct perf_event_attr *const attr = stream->attr;
	const uint64_t period =
		attr->freq ? NS_PER_SECOND / attr->sample_freq : attr->sample_period;

	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY) {
		cli_error("cannot sample %s: it never occurs", stream->name);
	} else if (attr->freq && attr->sample_freq > top_frequency) {
		cli_error("cannot sample %s: the kernel allows at most %" PRIu64 " Hz",
			  stream->name, top_frequency);
		cli_hint("lower -F, or raise kernel.perf_event_max_sample_rate");
	} else if (attr_is_clock(attr) && period < LEAST_CLOCK_PERIOD_NS) {
		cli_error("cannot sample %s: a clock's period is in nanoseconds, and the kernel "
			  "keeps none shorter than %d",
			  stream->name, LEAST_CLOCK_PERIOD_NS);
		cli_hint("a period of 1000000 gives 1000 samples a second");
	} else {
		return 0;
	}
	return -EINVAL;
}

/* All streams have the same sample id, so that a reader can find any record's time. */
static void choose_sample_id(struct opev_stream *first, const struct record_options *options)
{
	bool with_cpu = options->separate_cpu || target_is_on_cpus(&options->target);
	bool with_kernel = false;

	for (const struct opev_stream *stream = first; stream; stream = stream->next) {
		with_cpu |= stream->attr->type == PERF_TYPE_TRACEPOINT;
		with_kernel |= !stream->attr->exclude_kernel;
	}
	for (const struct opev_stream *stream = first; stream; stream = stream->next) {
		struct perf_event_attr *const attr = stream->attr;

		attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				     (with_cpu ? PERF_SAMPLE_CPU : 0);
		attr->sample_id_all = 1;
		/* The kernel's own clock cannot be set beside a jitdump's times, or a file's. */
		attr->use_clockid = 1;
		attr->clockid = CLOCK_MONOTONIC;
		/* The code that the kernel makes, such as BPF programs. */
		attr->ksymbol = attr->mmap && with_kernel;
		/* perf finds a binary's tables for unwinding only through their own mapping. */
		attr->mmap_data = attr->mmap && options->stack_bytes;
	}
}

static void warn_of_rates(const struct opev_stream *start, uint64_t frequency)
{
	bool has_frequency = false;

	FOR_EACH_EVENT(first, start) {
		if (!first->attr->freq && first->attr->sample_period < stream_least_period(first))
			cli_warning("the period of %s is below the %" PRIu64
				    " that its file advises",
				    first->name, stream_least_period(first));
		has_frequency |= first->attr->freq;
	}
	if (start->event && frequency && !has_frequency)
		cli_warning("-F has no effect, since each event has a period of its own");
}

int attrs_choose(struct opev_stream *first, const struct record_options *options)
{
	const long top = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
	const uint64_t top_frequency = top > 0 ? (uint64_t)top : INT32_MAX;
	int result = 0;

	for (const struct opev_stream *stream = first; stream->event; stream = stream->next) {
		choose_rate(stream, options->frequency, top_frequency);
		choose_fields(options, stream);
	}
	choose_sample_id(first, options);
	FOR_EACH_EVENT(stream, first)
		if (stream->cgroup == first->cgroup && check_rate(stream, top_frequency) < 0)
			result = -EINVAL;
	if (result == 0)
		warn_of_rates(first, options->frequency);
	return result;
}
