/* SPDX-License-Identifier: MIT */
#include "tools/record/features.h"

#include "tools/cli.h"
#include "tools/record/tracing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

struct facts {
	struct writer *writer;
	const struct profile *profile;
	const struct streams *streams;
	struct opev_ctx *ctx;
	const struct record_options *options;
	struct utsname system;
	char *cpu_model;
};

/* A list's count comes first, and is filled in when it is known. */
struct list {
	struct writer *writer;
	uint64_t offset;
	uint32_t count;
};

static struct list list_begin(struct writer *writer)
{
	const struct list list = { .writer = writer, .offset = writer->offset };

	writer_put_u32(writer, 0);
	return list;
}

static void list_end(const struct list *list)
{
	writer_patch(list->writer, list->offset, &list->count, sizeof(list->count));
}

static void put_string(struct writer *writer, const char *text)
{
	writer_put_u32(writer, writer_text_size(text, PERFDATA_STRING_ALIGN));
	writer_put_text(writer, text, PERFDATA_STRING_ALIGN);
}

static void put_word(struct list *words, const char *word)
{
	put_string(words->writer, word);
	words->count++;
}

/* Frees the word. */
static void put_new_word(struct list *words, char *word)
{
	put_word(words, word);
	free(word);
}

static void put_target(struct list *words, const struct record_options *options)
{
	const struct ids *const ids = &options->target_ids;

	if (options->target == RECORD_PROCESSES) {
		for (size_t i = 0; i < ids->count; i++)
			put_new_word(words, cli_format("--pid=%d", ids->items[i]));
	} else if (ids->count) {
		put_word(words, "--cpu-list");
		put_new_word(words, ids_format(ids));
	} else if (options->target == RECORD_CPUS) {
		put_word(words, "--system-wide");
	}
}

/* opev report reads the first three options, so each has one spelling here. */
static void put_command_line(const struct facts *facts)
{
	const struct record_options *const options = facts->options;
	struct list words = list_begin(facts->writer);

	put_word(&words, "opev");
	put_word(&words, "record");
	if (options->separate_cpu)
		put_word(&words, "--separate-cpu");
	if (options->separate_thread)
		put_word(&words, "--separate-thread");
	if (options->vmlinux)
		put_new_word(&words, cli_format("--vmlinux=%s", options->vmlinux));
	if (options->call_graph)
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

static void put_events(const struct facts *facts)
{
	struct writer *const writer = facts->writer;

	writer_put_u32(writer, facts->streams->count);
	writer_put_u32(writer, sizeof(struct perf_event_attr));
	for (size_t i = 0; i < facts->streams->count; i++) {
		const struct stream *const stream = &facts->streams->items[i];

		writer_put(writer, &stream->attr, sizeof(stream->attr));
		writer_put_u32(writer, stream->id_count);
		put_string(writer, stream->name);
		writer_put(writer, stream->ids, stream->id_count * sizeof(uint64_t));
	}
}

static void put_cpu_counts(const struct facts *facts)
{
	const struct ids *const online = &streams_tracker(facts->streams)->cpus;
	const long configured = sysconf(_SC_NPROCESSORS_CONF);
	const long needed = online->items[online->count - 1] + 1L;

	writer_put_u32(facts->writer, (size_t)(configured > needed ? configured : needed));
	writer_put_u32(facts->writer, online->count);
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

static void put_feature(const struct facts *facts, enum perfdata_feature feature)
{
	struct writer *const writer = facts->writer;

	switch (feature) {
	case PERFDATA_FEATURE_TRACING_DATA:
		tracing_write(writer, facts->ctx, facts->streams);
		break;
	case PERFDATA_FEATURE_BUILD_ID:
		images_write(&facts->profile->images, writer);
		break;
	case PERFDATA_FEATURE_HOSTNAME:
		put_string(writer, facts->system.nodename);
		break;
	case PERFDATA_FEATURE_OSRELEASE:
		put_string(writer, facts->system.release);
		break;
	case PERFDATA_FEATURE_VERSION:
		put_string(writer, PACKAGE_STRING);
		break;
	case PERFDATA_FEATURE_ARCH:
		put_string(writer, facts->system.machine);
		break;
	case PERFDATA_FEATURE_NRCPUS:
		put_cpu_counts(facts);
		break;
	case PERFDATA_FEATURE_CPUDESC:
		put_string(writer, facts->cpu_model);
		break;
	case PERFDATA_FEATURE_CMDLINE:
		put_command_line(facts);
		break;
	case PERFDATA_FEATURE_EVENT_DESC:
		put_events(facts);
		break;
	case PERFDATA_FEATURE_SAMPLE_TIME:
		writer_put_u64(writer, facts->profile->first_time);
		writer_put_u64(writer, facts->profile->last_time);
		break;
	default:
		abort();
	}
}

void features_write(struct profile *profile, struct opev_ctx *ctx,
		    const struct record_options *options)
{
	/* In the order of their numbers. */
	static const enum perfdata_feature features[] = {
		PERFDATA_FEATURE_TRACING_DATA, PERFDATA_FEATURE_BUILD_ID,
		PERFDATA_FEATURE_HOSTNAME,     PERFDATA_FEATURE_OSRELEASE,
		PERFDATA_FEATURE_VERSION,      PERFDATA_FEATURE_ARCH,
		PERFDATA_FEATURE_NRCPUS,       PERFDATA_FEATURE_CPUDESC,
		PERFDATA_FEATURE_CMDLINE,      PERFDATA_FEATURE_EVENT_DESC,
		PERFDATA_FEATURE_SAMPLE_TIME,
	};
	struct writer *const writer = &profile->writer;
	struct facts facts = { .writer = writer,
			       .profile = profile,
			       .streams = profile->streams,
			       .ctx = ctx,
			       .options = options,
			       .cpu_model = find_cpu_model(ctx) };
	struct perfdata_section sections[ARRAY_LENGTH(features)] = { 0 };
	const size_t first = tracing_is_needed(profile->streams) ? 0 : 1;
	const size_t table_size = sizeof(sections) - first * sizeof(*sections);
	const uint64_t table = writer->offset;

	uname(&facts.system);
	writer_put(writer, sections, table_size);
	for (size_t i = first; i < ARRAY_LENGTH(features); i++) {
		sections[i].offset = writer->offset;
		put_feature(&facts, features[i]);
		sections[i].size = writer->offset - sections[i].offset;
		profile->header.features[0] |= UINT64_C(1) << features[i];
	}
	writer_patch(writer, table, sections + first, table_size);
	free(facts.cpu_model);
}
