/* SPDX-License-Identifier: MIT */
#include "tools/record/finish.h"

#include "tools/common/cli.h"
#include "tools/record/formulas.h"
#include "tools/record/tracing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

struct facts {
	const struct recording *recording;
	const struct streams *streams;
	struct opev_ctx *ctx;
	const struct record_options *options;
};

/* A list's count comes first, and is filled in when it is known. */
struct word_list {
	struct writer *writer;
	uint64_t offset;
	uint32_t count;
};

static struct word_list list_begin(struct writer *writer)
{
	const struct word_list list = { .writer = writer, .offset = writer->offset };

	writer_put_u32(writer, 0);
	return list;
}

static void list_end(const struct word_list *list)
{
	writer_patch(list->writer, list->offset, &list->count, sizeof(list->count));
}

static void put_word(struct word_list *words, const char *word)
{
	writer_put_string(words->writer, word);
	words->count++;
}

/* Frees the word. */
static void put_new_word(struct word_list *words, char *word)
{
	put_word(words, word);
	free(word);
}

static void put_target(struct word_list *words, const struct record_options *options)
{
	const struct ids *const ids = &options->target.ids;

	if (options->target.kind == OPEV_TARGET_PROCESSES) {
		for (size_t i = 0; i < ids->count; i++)
			put_new_word(words, cli_format("--pid=%d", ids->items[i]));
	} else if (ids->count) {
		put_word(words, "--cpu-list");
		put_word(words, ids_format(&cli_arena, ids));
	} else if (options->target.kind == OPEV_TARGET_CPUS) {
		put_word(words, "--system-wide");
	}
	if (options->target.is_tree)
		put_word(words, "--tree");
	for (const char *const *list = options->target.cgroups; list && *list; list++)
		put_new_word(words, cli_format("--cgroup=%s", *list));
}

/* opev report reads the first three options, so each has one spelling here. */
static void put_command_line(void *user, struct writer *writer)
{
	const struct facts *const facts = user;
	const struct record_options *const options = facts->options;
	struct word_list words = list_begin(writer);

	put_word(&words, "opev");
	put_word(&words, "record");
	if (options->separate_cpu)
		put_word(&words, "--separate-cpu");
	if (options->separate_thread)
		put_word(&words, "--separate-thread");
	if (options->vmlinux)
		put_new_word(&words, cli_format("--vmlinux=%s", options->vmlinux));
	if (options->stack_bytes)
		put_new_word(&words,
			     cli_format("--call-graph=dwarf,%" PRIu32, options->stack_bytes));
	else if (options->call_graph)
		put_word(&words, "--callgraph");
	if (options->frequency)
		put_new_word(&words, cli_format("--frequency=%" PRIu64, options->frequency));
	for (const char *const *list = options->event_lists; list && *list; list++)
		put_new_word(&words, cli_format("--events=%s", *list));
	put_target(&words, options);
	put_word(&words, "--");
	for (const char *const *word = options->command; word && *word; word++)
		put_word(&words, *word);
	list_end(&words);
}

static void put_cpu_counts(void *user, struct writer *writer)
{
	const struct facts *const facts = user;
	const struct opev_stream *const online = streams_tracker(facts->streams)->open;
	const long configured = sysconf(_SC_NPROCESSORS_CONF);
	const long needed = online->cpus[online->cpu_count - 1] + 1L;

	writer_put_u32(writer, (size_t)(configured > needed ? configured : needed));
	writer_put_u32(writer, online->cpu_count);
}

/* Reads only as far as the first CPU: some kernels wake each one to ask its speed. */
static char *find_cpu_model(const struct opev_ctx *ctx)
{
	char *const path = cli_format("%s/proc/cpuinfo", opev_ctx_sysroot(ctx));
	FILE *const file = fopen(path, "re");
	const char *const type = opev_ctx_cpu_name(ctx, 0);
	char *line = NULL, *model = NULL;
	size_t capacity = 0;

	while (file && !model && getline(&line, &capacity, file) > 1) {
		const char *const value = strstr(line, ": ");

		if (value && strncmp(line, "model name", strlen("model name")) == 0)
			model = cli_must(strndup(value + 2, strcspn(value + 2, "\n")));
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
	return model ? model : cli_format("%s", type ? type : "unknown");
}

static void put_tracing_data(void *user, struct writer *writer)
{
	const struct facts *const facts = user;

	tracing_write(writer, facts->ctx, facts->streams);
}

static void put_clock(void *user, struct writer *writer)
{
	const struct facts *const facts = user;

	writer_put(writer, &facts->recording->clock, sizeof(facts->recording->clock));
}

static void put_jit_symbols(void *user, struct writer *writer)
{
	const struct facts *const facts = user;

	generators_write(&facts->recording->generators, writer);
}

static void put_doubts(void *user, struct writer *writer)
{
	const struct facts *const facts = user;

	for (size_t i = 0; i < facts->recording->doubts.count; i++)
		writer_put_string(writer, facts->recording->doubts.items[i]);
}

static void put_formulas(void *user, struct writer *writer)
{
	const struct facts *const facts = user;

	if (facts->streams->formulas.count)
		formulas_write(writer, facts->streams, facts->streams->elapsed);
}

void recording_finish(struct recording *recording, struct opev_ctx *ctx,
		      const struct record_options *options)
{
	struct facts facts = { recording, recording->streams, ctx, options };
	char *const cpu_model = find_cpu_model(ctx);
	struct utsname system;

	uname(&system);

	const struct written_feature features[] = {
		{ PERFDATA_FEATURE_HOSTNAME, .text = system.nodename },
		{ PERFDATA_FEATURE_OSRELEASE, .text = system.release },
		{ PERFDATA_FEATURE_VERSION, .text = PACKAGE_STRING },
		{ PERFDATA_FEATURE_ARCH, .text = system.machine },
		{ PERFDATA_FEATURE_NRCPUS, .write = put_cpu_counts },
		{ PERFDATA_FEATURE_CPUDESC, .text = cpu_model },
		{ PERFDATA_FEATURE_CMDLINE, .write = put_command_line },
		{ PERFDATA_FEATURE_CLOCK_DATA, .write = put_clock },
		{ PERFDATA_FEATURE_JIT_SYMBOLS, .write = put_jit_symbols },
		{ PERFDATA_FEATURE_DOUBTS, .write = put_doubts },
		{ PERFDATA_FEATURE_FORMULAS, .write = put_formulas },
		/* Last, as it may be left out. */
		{ PERFDATA_FEATURE_TRACING_DATA, .write = put_tracing_data },
	};

	perf_output_finish(&recording->file, features,
			   ARRAY_LENGTH(features) - !tracing_is_needed(recording->streams), &facts);
	contained_files_keep(&recording->contained, options->quiet);
	free(cpu_model);
}
