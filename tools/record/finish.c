/* SPDX-License-Identifier: MIT */
/* The sections after the data, which describe the machine, the events and the run. */
#include "tools/common/target.h"
#include "tools/record/recording.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ADD_WORD(words, ...) LIST_ADD(&cli_arena, words, arena_printf(&cli_arena, __VA_ARGS__))

static void add_target(struct words *words, const struct record_options *options)
{
	const struct ids *const ids = &options->target.ids;

	if (options->target.kind == OPEV_TARGET_PROCESSES) {
		for (size_t i = 0; i < ids->count; i++)
			ADD_WORD(words, "--pid=%d", ids->items[i]);
	} else if (ids->count) {
		ADD_WORD(words, "--cpu-list");
		ADD_WORD(words, "%s", ids_format(&cli_arena, ids));
	} else if (options->target.kind == OPEV_TARGET_CPUS) {
		ADD_WORD(words, "--system-wide");
	}
	if (options->target.is_tree)
		ADD_WORD(words, "--tree");
	for (const char *const *list = options->target.cgroups; list && *list; list++)
		ADD_WORD(words, "--cgroup=%s", *list);
}

/* opev report reads the first three options, so each has one spelling here. */
static void put_command_line(void *user, struct writer *writer)
{
	const struct record_options *const options = ((const struct recording *)user)->options;
	struct words words = { 0 };

	ADD_WORD(&words, "opev");
	ADD_WORD(&words, "record");
	if (options->separate_cpu)
		ADD_WORD(&words, "--separate-cpu");
	if (options->separate_thread)
		ADD_WORD(&words, "--separate-thread");
	if (options->vmlinux)
		ADD_WORD(&words, "--vmlinux=%s", options->vmlinux);
	if (options->stack_bytes)
		ADD_WORD(&words, "--call-graph=dwarf,%" PRIu32, options->stack_bytes);
	else if (options->call_graph)
		ADD_WORD(&words, "%s", options->unwinds ? "--callgraph" : "--call-graph=fp");
	if (options->frequency)
		ADD_WORD(&words, "--frequency=%" PRIu64, options->frequency);
	for (const char *const *list = options->event_lists; list && *list; list++)
		ADD_WORD(&words, "--events=%s", *list);
	add_target(&words, options);
	ADD_WORD(&words, "--");
	for (const char *const *word = options->command; word && *word; word++)
		ADD_WORD(&words, "%s", *word);
	writer_put_u32(writer, words.count);
	for (size_t i = 0; i < words.count; i++)
		writer_put_string(writer, words.items[i]);
}

static void put_cpu_counts(void *user, struct writer *writer)
{
	const struct recording *const recording = user;
	const struct opev_stream *const online = recording->streams->tasks;
	const long configured = sysconf(_SC_NPROCESSORS_CONF);
	const long needed = online->cpus[online->cpu_count - 1] + 1L;

	writer_put_u32(writer, (size_t)(configured > needed ? configured : needed));
	writer_put_u32(writer, online->cpu_count);
}

static void put_clock(void *user, struct writer *writer)
{
	const struct recording *const recording = user;

	writer_put(writer, &recording->clock, sizeof(recording->clock));
}

static void put_jit_symbols(void *user, struct writer *writer)
{
	const struct recording *const recording = user;

	generators_write(&recording->generators, writer);
}

static void put_doubts(void *user, struct writer *writer)
{
	const struct recording *const recording = user;

	LIST_FOR_EACH(struct stored_doubt, stored, &recording->doubts) {
		writer_put_u32(writer, stored->stream);
		writer_put_u32(writer, stored->doubt->is_partial);
		writer_put_string(writer, stored->doubt->kind);
		writer_put_string(writer, stored->doubt->text);
	}
}

static void put_formulas(void *user, struct writer *writer)
{
	const struct recording *const recording = user;

	if (recording->streams->formulas.count)
		writer_put_u64(writer, recording->elapsed_ns);
	LIST_FOR_EACH(struct sampled_formula, formula, &recording->streams->formulas) {
		char *steps;

		target_must(opev_formula_save(formula->event, &steps));
		writer_put_string(writer, formula->name);
		writer_put_string(writer, opev_event_unit(formula->event));
		writer_put_string(writer, opev_event_formula(formula->event));
		writer_put_string(writer, steps);
		writer_put_u32(writer, formula->operands.count);
		for (size_t i = 0; i < formula->operands.count; i++)
			writer_put_u32(writer, formula->operands.items[i]->number);
		free(steps);
	}
}

static void put_goals(void *user, struct writer *writer)
{
	const struct recording *const recording = user;

	writer_put_u32(writer, (uint32_t)recording->exit_status);
	for (const struct opev_stream *stream = recording->streams->first; stream;
	     stream = stream->next)
		if (stream->event && !opev_event_formula(stream->event) &&
		    opev_event_should_rise(stream->event))
			writer_put_string(writer, stream->name);
	LIST_FOR_EACH(struct sampled_formula, formula, &recording->streams->formulas)
		if (opev_event_should_rise(formula->event))
			writer_put_string(writer, formula->name);
}

void recording_finish(struct recording *recording)
{
	struct utsname system;

	uname(&system);

	const struct written_feature features[] = {
		{ PERFDATA_FEATURE_HOSTNAME, .text = system.nodename },
		{ PERFDATA_FEATURE_OSRELEASE, .text = system.release },
		{ PERFDATA_FEATURE_ARCH, .text = system.machine },
		{ PERFDATA_FEATURE_NRCPUS, .write = put_cpu_counts },
		{ PERFDATA_FEATURE_CPUDESC, .text = cpu_model(recording->ctx) },
		{ PERFDATA_FEATURE_CMDLINE, .write = put_command_line },
		{ PERFDATA_FEATURE_CLOCK_DATA, .write = put_clock },
		{ PERFDATA_FEATURE_JIT_SYMBOLS, .write = put_jit_symbols },
		{ PERFDATA_FEATURE_DOUBTS, .write = put_doubts },
		{ PERFDATA_FEATURE_FORMULAS, .write = put_formulas },
		{ PERFDATA_FEATURE_GOALS, .write = put_goals },
		/* Last, as it may be left out. */
		{ PERFDATA_FEATURE_TRACING_DATA, .write = tracing_write },
	};

	perf_output_finish(&recording->file, features,
			   ARRAY_LENGTH(features) - !tracing_count(recording->streams), recording);
	builds_keep(&recording->builds);
}
