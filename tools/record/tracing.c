/* SPDX-License-Identifier: MIT */
/* perf needs the formats of tracepoints, as the start of a file in trace-cmd.dat.v6(5). */
#include "support/file.h"
#include "tools/record/recording.h"

#include <endian.h>
#include <unistd.h>

#define TRACE_MAGIC "\x17\x08\x44tracing"
#define TRACE_VERSION "0.6"

static bool is_first_of_tracepoint(const struct streams *streams, const struct opev_stream *stream)
{
	for (const struct opev_stream *other = streams->first; other != stream; other = other->next)
		if (other->attr->type == stream->attr->type &&
		    other->attr->config == stream->attr->config)
			return false;
	return stream->attr->type == PERF_TYPE_TRACEPOINT;
}

size_t tracing_count(const struct streams *streams)
{
	size_t count = 0;

	FOR_EACH_EVENT(first, streams->first)
		count += is_first_of_tracepoint(streams, first);
	return count;
}

/* Writes the size and the text of a file in the events folder. Returns the size. */
static size_t put_file(struct writer *writer, const char *folder, const char *name)
{
	char *text = NULL;
	size_t size = 0;

	if (folder)
		file_read(&cli_arena, arena_printf(&cli_arena, "%s/%s", folder, name), &text,
			  &size);
	writer_put_u64(writer, size);
	writer_put(writer, text, size);
	return size;
}

/* Each tracepoint is written as a system with one event. */
static void put_tracepoint(struct writer *writer, const char *folder,
			   const struct opev_stream *stream)
{
	const char *system = "", *event = "";

	opev_counter_tracepoint(stream->counter, &system, &event);
	writer_put_text(writer, system, 1);
	writer_put_u32(writer, 1);
	if (!put_file(writer, folder, arena_printf(&cli_arena, "%s/%s/format", system, event)))
		cli_warning("the format of %s cannot be read, so perf will refuse this profile",
			    stream->name);
}

void tracing_write(void *user, struct writer *writer)
{
	const struct recording *const recording = user;
	const struct streams *const streams = recording->streams;
	const char *const folder = tracefs_folder(&cli_arena, opev_ctx_sysroot(recording->ctx));
	static const char *const headers[] = { "header_page", "header_event" };
	const uint8_t machine[] = { BYTE_ORDER == BIG_ENDIAN, sizeof(long) };

	writer_put_text(writer, TRACE_MAGIC TRACE_VERSION, 1);
	writer_put(writer, machine, sizeof(machine));
	writer_put_u32(writer, (size_t)getpagesize());
	for (size_t i = 0; i < ARRAY_LENGTH(headers); i++) {
		writer_put_text(writer, headers[i], 1);
		put_file(writer, folder, headers[i]);
	}
	writer_put_u32(writer, 0); /* ftrace's own events */
	writer_put_u32(writer, tracing_count(streams));
	FOR_EACH_EVENT(first, streams->first)
		if (is_first_of_tracepoint(streams, first))
			put_tracepoint(writer, folder, first);
	writer_put_u32(writer, 0); /* bytes of kallsyms */
	writer_put_u32(writer, 0); /* of printk formats */
	writer_put_u64(writer, 0); /* of process names */
}
