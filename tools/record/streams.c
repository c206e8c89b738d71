/* SPDX-License-Identifier: MIT */
#include "tools/record/streams.h"

#include "support/attr.h"
#include "support/clock.h"
#include "support/file.h"
#include "tools/common/cli.h"
#include "tools/perfdata/format.h"
#include "tools/perfdata/registers.h"
#include "tools/specs.h"

#include <inttypes.h>
#include <opev-private.h>
#include <opev-spec.h>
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
	const struct stream *const first = stream;

	while (stream->event == first->event && stream->open->cgroup == first->open->cgroup)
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
	const uint64_t honoured = attr_is_clock(&stream->attr) ? LEAST_CLOCK_PERIOD_NS : 1;
	const uint64_t advised = opev_event_min_period(stream->event);

	return advised > honoured ? advised : honoured;
}

/* Takes on the meter's next stream, if it has one. */
static struct stream *take_stream(struct streams *streams)
{
	struct opev_stream *const open = opev_meter_stream(streams->meter, streams->count);

	if (!open)
		return NULL;

	struct stream stream = {
		.name = cli_format("%s", open->event ? opev_event_name(open->event) : "dummy:u"),
		.event = open->event,
		.counter = open->counter,
		.open = open,
	};

	opev_stream_attr(open, &stream.attr, sizeof(stream.attr));
	CLI_APPEND(streams, stream);
	return &streams->items[streams->count - 1];
}

/* Faults and the like come in bursts, which a period that chases a frequency weighs badly. */
static bool is_occasional(const struct stream *stream)
{
	const struct perf_event_attr *const attr = &stream->attr;

	return attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT ||
	       opev_counter_probe(stream->counter) ||
	       (attr->type == PERF_TYPE_SOFTWARE && !attr_is_clock(attr));
}

static void choose_rate(const struct maker *maker, struct stream *stream)
{
	struct perf_event_attr *const attr = &stream->attr;

	if (opev_event_period(stream->event)) {
		attr->sample_period = opev_event_period(stream->event);
	} else if (maker->options->frequency) {
		attr->freq = 1;
		attr->sample_freq = maker->options->frequency;
	} else if (is_occasional(stream)) {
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
		const long limit = file_read_number("/proc/sys/kernel/perf_event_max_stack", 0);

		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
		/* It is the default, but a report needs it to tell which chains were cut. */
		attr->sample_max_stack = limit > 0 && limit <= UINT16_MAX ? (uint16_t)limit : 0;
	}
	if (options->stack_bytes) {
		attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr->sample_regs_user = register_set_find(NULL, 0)->mask;
		attr->sample_stack_user = options->stack_bytes;
		attr->exclude_callchain_user = 1;
	}
	/* Newer kernels want privileges for a kernel chain, even if no sample could have one. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
}

/* False once the reason is printed. */
static bool check_rate(const struct maker *maker, const struct stream *stream)
{
	const struct perf_event_attr *const attr = &stream->attr;
	const uint64_t period =
		attr->freq ? NS_PER_SECOND / attr->sample_freq : attr->sample_period;

	if (attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY) {
		cli_error("cannot sample %s: it never occurs", stream->name);
	} else if (attr->freq && attr->sample_freq > maker->top_frequency) {
		cli_error("cannot sample %s: the kernel allows at most %" PRIu64 " Hz",
			  stream->name, maker->top_frequency);
		cli_hint("lower -F, or raise kernel.perf_event_max_sample_rate");
	} else if (attr_is_clock(attr) && period < LEAST_CLOCK_PERIOD_NS) {
		cli_error("cannot sample %s: a clock's period is in nanoseconds, and the kernel "
			  "keeps none shorter than %d",
			  stream->name, LEAST_CLOCK_PERIOD_NS);
		cli_hint("a period of 1000000 gives 1000 samples a second");
	} else {
		return true;
	}
	return false;
}

static bool is_repeat(const struct streams *streams, const char *spec)
{
	for (size_t i = 0; i < streams->plans.count; i++)
		if (*spec && strcmp(streams->plans.items[i].spec, spec) == 0)
			return true;
	return false;
}

static bool is_same_counter(const struct opev_counter *left, const struct opev_counter *right)
{
	struct perf_event_attr attrs[2];

	return right && opev_counter_attr(left, &attrs[0], sizeof(attrs[0])) == 0 &&
	       opev_counter_attr(right, &attrs[1], sizeof(attrs[1])) == 0 &&
	       memcmp(&attrs[0], &attrs[1], sizeof(attrs[0])) == 0;
}

/* The first stream that samples the plan's one event in a cgroup, or the number of streams. */
static size_t find_twin(const struct streams *streams, const struct opev_plan *plan, size_t cgroup)
{
	const struct opev_event *const event = opev_plan_sole_event(plan);

	for (size_t i = 0; event && i < streams->count; i++) {
		const struct stream *const stream = &streams->items[i];

		if (stream->open->cgroup != opev_meter_cgroup(streams->meter, cgroup))
			continue;
		if (stream->plan == plan)
			return i;
		if (opev_plan_sole_event(stream->plan) &&
		    strcmp(opev_event_name_without_count(event),
			   opev_event_name_without_count(stream->event)) == 0 &&
		    opev_event_period(event) == opev_event_period(stream->event) &&
		    is_same_counter(stream->counter,
				    opev_term_counter(opev_event_term(event, 0), 0)))
			return i;
	}
	return streams->count;
}

static bool add_streams(struct maker *maker, const struct opev_plan *plan)
{
	bool accepted = true;

	if (find_twin(maker->streams, plan, 0) < maker->streams->count)
		return true;
	target_must(opev_meter_add(maker->streams->meter, plan));
	for (struct stream *stream; (stream = take_stream(maker->streams));) {
		stream->plan = plan;
		choose_rate(maker, stream);
		choose_fields(maker->options, &stream->attr);
		accepted = accepted && check_rate(maker, stream);
	}
	return accepted;
}

/* A formula has a column for each cgroup, or else one. */
static size_t count_columns(const struct streams *streams)
{
	size_t count = 1;

	while (opev_meter_cgroup(streams->meter, count))
		count++;
	return count;
}

static bool check_formula(const struct streams *streams, const struct opev_plan *plan,
			  const struct opev_event *event)
{
	const char *const name = opev_event_name(event);

	if (event != opev_plan_sole_event(plan))
		cli_error("cannot sample %s in a group: a formula's operands are sampled apart",
			  name);
	else if (!opev_event_term(event, 0))
		cli_error("cannot sample %s: the formula has no events", name);
	else if (opev_event_term(event, PERFDATA_MAX_OPERANDS))
		cli_error("cannot sample %s: it has more than %d events", name,
			  PERFDATA_MAX_OPERANDS);
	else if (streams->formulas.count + count_columns(streams) > PERFDATA_MAX_FORMULAS)
		cli_error("cannot sample %s: a profile holds at most %d formulas", name,
			  PERFDATA_MAX_FORMULAS);
	else
		return true;
	return false;
}

static bool add_formula(struct maker *maker, const struct opev_event *event)
{
	struct streams *const streams = maker->streams;
	const size_t first = streams->plans.count;
	bool accepted = true;

	for (size_t i = 0; opev_event_term(event, i); i++) {
		struct opev_plan *operand;

		target_must(opev_event_operand(event, i, &operand));
		CLI_APPEND(&streams->plans, (struct resolved_spec){ "", operand });
		accepted &= add_streams(maker, operand);
	}
	for (size_t column = 0, count = count_columns(streams); column < count; column++) {
		struct sampled_formula formula = { .event = event };

		for (size_t i = first; i < streams->plans.count; i++)
			CLI_APPEND(&formula.streams,
				   find_twin(streams, streams->plans.items[i].plan, column));
		CLI_APPEND(&streams->formulas, formula);
	}
	return accepted;
}

static bool add_spec(struct opev_ctx *ctx, const char *spec, void *user)
{
	struct maker *const maker = user;
	const struct opev_event *event;
	struct opev_plan *plan;

	if (is_repeat(maker->streams, spec))
		return true;
	if (opev_resolve_narrowed(ctx, spec, NULL, OPEV_RESOLVE_SAMPLING | OPEV_RESOLVE_FORMULAS,
				  &plan) < 0) {
		cli_print_diag(NULL, opev_ctx_error(ctx));
		return false;
	}
	cli_print_warnings(plan);
	CLI_APPEND(&maker->streams->plans,
		   (struct resolved_spec){ arena_strdup(&cli_arena, spec), plan });
	for (size_t i = 0; (event = opev_plan_event(plan, i)); i++)
		if (opev_event_formula(event))
			return check_formula(maker->streams, plan, event) &&
			       add_formula(maker, event);
	return add_streams(maker, plan);
}

/* All streams have the same sample id, so that a reader can find any record's time. */
static void add_common_settings(struct streams *streams, const struct record_options *options)
{
	bool with_cpu = options->separate_cpu || target_is_on_cpus(&options->target);

	for (size_t i = 0; i < streams->count; i++)
		with_cpu |= streams->items[i].attr.type == PERF_TYPE_TRACEPOINT;
	for (size_t i = 0; i < streams->count; i++) {
		struct perf_event_attr *const attr = &streams->items[i].attr;

		attr->sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				     (with_cpu ? PERF_SAMPLE_CPU : 0);
		attr->sample_id_all = 1;
		/* The kernel's own clock cannot be set beside a jitdump's times, or a file's. */
		attr->use_clockid = 1;
		attr->clockid = CLOCK_MONOTONIC;
		/* perf finds a binary's tables for unwinding only through their own mapping. */
		attr->mmap_data = attr->mmap && options->stack_bytes;
		opev_stream_set_attr(streams->items[i].open, attr, sizeof(*attr));
	}
}

bool streams_make(struct streams *streams, struct opev_ctx *ctx, const char *const *lists,
		  const struct record_options *options)
{
	const long top = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", 0);
	struct maker maker = { .streams = streams,
			       .options = options,
			       .top_frequency = top > 0 ? (uint64_t)top : INT32_MAX };
	bool accepted = true, has_frequency = false;

	streams->meter = target_new_meter(&options->target, ctx, OPEV_METER_SAMPLES);
	if (!streams->meter)
		return false;
	for (; *lists; lists++)
		accepted &= for_each_in_list(ctx, *lists, add_spec, &maker);
	target_must(opev_meter_add_tracker(streams->meter));
	take_stream(streams);
	add_common_settings(streams, options);
	for (struct stream *first = streams->items; accepted && first->event;
	     first = stream_next_event(first)) {
		if (!first->attr.freq && first->attr.sample_period < stream_least_period(first))
			cli_warning("the period of %s is below the %" PRIu64
				    " that its file advises",
				    first->name, stream_least_period(first));
		has_frequency |= first->attr.freq;
	}
	if (accepted && options->frequency && !has_frequency)
		cli_warning("-F has no effect, since each event has a period of its own");
	return accepted;
}

const struct opev_result *streams_open(struct streams *streams, pid_t child)
{
	const struct opev_result *result;

	target_open(streams->meter, child);
	for (size_t i = 0; (result = opev_meter_result(streams->meter, i)); i++)
		if (result->refusal)
			return result;
	for (size_t i = 0; i < streams->count; i++) {
		struct stream *const stream = &streams->items[i];

		opev_stream_attr(stream->open, &stream->attr, sizeof(stream->attr));
		if (!stream->event)
			continue;
		free(stream->name);
		stream->name = cli_format(
			"%s", opev_meter_result(streams->meter, stream->open->index)->name);
	}
	return NULL;
}

void streams_total(struct streams *streams)
{
	streams->due = opev_meter_sampled_time(streams->meter);
	for (size_t i = 0; i < streams->count; i++) {
		const struct stream *const stream = &streams->items[i];
		struct stream_totals *const totals = &streams->items[i].totals;

		totals->count = stream->open->count;
		totals->enabled = stream->open->enabled;
		totals->running = stream->open->running;
		totals->overflowed = totals->lost > 0 || totals->was_full;
		totals->may_have_lost =
			totals->was_full && !(stream->attr.read_format & PERFDATA_FORMAT_LOST);
		/* The rings told of the same losses, except for the last ones. */
		if (stream->open->lost > totals->lost)
			totals->lost = stream->open->lost;
	}
}

void streams_describe(const struct streams *streams)
{
	enum { KIB = 1024 };

	for (const struct stream *stream = streams->items; stream->event; stream++) {
		const struct perf_event_attr *const attr = &stream->attr;
		struct ids cpus = { 0 };

		for (size_t i = 0; i < stream->open->cpu_count; i++)
			ids_add(&cli_arena, &cpus, stream->open->cpus[i]);
		fprintf(stderr,
			"opev: %s: pmu %s, type %u, config 0x%llx, %s %llu, on CPUs %s with %zu "
			"KiB each\n",
			stream->name, opev_counter_pmu(stream->counter), attr->type,
			(unsigned long long)attr->config, attr->freq ? "frequency" : "period",
			(unsigned long long)attr->sample_period, ids_format(&cli_arena, &cpus),
			stream->open->ring_bytes / KIB);
	}
}

void streams_free(struct streams *streams)
{
	target_close(streams->meter);
	for (size_t i = 0; i < streams->count; i++)
		free(streams->items[i].name);
	for (size_t i = streams->plans.count; i-- > 0;)
		opev_plan_free(streams->plans.items[i].plan);
	for (size_t i = 0; i < streams->formulas.count; i++)
		free(streams->formulas.items[i].streams.items);
	free(streams->formulas.items);
	free(streams->plans.items);
	free(streams->items);
	*streams = (struct streams){ 0 };
}
