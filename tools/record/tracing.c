/* SPDX-License-Identifier: MIT */
/* The section is the start of a trace.dat file, as trace-cmd.dat.v6(5) describes it. */
#include "tools/record/tracing.h"

#include "support/file.h"
#include "tools/common/cli.h"

#include <endian.h>
#include <opev-spec.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TRACE_MAGIC "\x17\x08\x44tracing"
#define TRACE_VERSION "0.6"

static bool is_first_of_tracepoint(const struct streams *streams, const struct stream *stream)
{
	for (const struct stream *other = streams->items; other < stream; other++)
		if (other->attr.type == stream->attr.type &&
		    other->attr.config == stream->attr.config)
			return false;
	return stream->attr.type == PERF_TYPE_TRACEPOINT;
}

static size_t count_tracepoints(const struct streams *streams)
{
	size_t count = 0;

	for (size_t i = 0; i < streams->count; i++)
		count += is_first_of_tracepoint(streams, &streams->items[i]);
	return count;
}

bool tracing_is_needed(const struct streams *streams)
{
	return count_tracepoints(streams) > 0;
}

/* Writes the size and the text of a file in the events folder. Returns whether it was there. */
static bool put_file(struct writer *writer, const struct opev_ctx *ctx, const char *name)
{
	struct arena arena = { 0 };
	const char *const events = tracefs_folder(&arena, opev_ctx_sysroot(ctx));
	char *text = NULL;
	size_t size = 0;

	if (events)
		file_read(&arena, cli_must(arena_printf(&arena, "%s/%s", events, name)), &text,
			  &size);
	writer_put_u64(writer, size);
	writer_put(writer, text, size);
	arena_release(&arena);
	return size > 0;
}

/* Each tracepoint is written as a system with one event. */
static void put_tracepoint(struct writer *writer, struct opev_ctx *ctx, const struct stream *stream)
{
	const char *system = "", *event = "";

	opev_counter_tracepoint(stream->counter, &system, &event);

	char *const name = cli_format("%s/%s/format", system, event);

	writer_put_text(writer, system, 1);
	writer_put_u32(writer, 1);
	if (!put_file(writer, ctx, name))
		cli_warning("the format of %s cannot be read, so perf will refuse this profile",
			    stream->name);
	free(name);
}

void tracing_write(struct writer *writer, struct opev_ctx *ctx, const struct streams *streams)
{
	static const char *const headers[] = { "header_page", "header_event" };
	const uint8_t machine[] = { BYTE_ORDER == BIG_ENDIAN, sizeof(long) };

	writer_put_text(writer, TRACE_MAGIC TRACE_VERSION, 1);
	writer_put(writer, machine, sizeof(machine));
	writer_put_u32(writer, (size_t)getpagesize());
	for (size_t i = 0; i < ARRAY_LENGTH(headers); i++) {
		writer_put_text(writer, headers[i], 1);
		put_file(writer, ctx, headers[i]);
	}
	writer_put_u32(writer, 0); /* ftrace's own events */
	writer_put_u32(writer, count_tracepoints(streams));
	for (size_t i = 0; i < streams->count; i++)
		if (is_first_of_tracepoint(streams, &streams->items[i]))
			put_tracepoint(writer, ctx, &streams->items[i]);
	writer_put_u32(writer, 0); /* bytes of kallsyms */
	writer_put_u32(writer, 0); /* of printk formats */
	writer_put_u64(writer, 0); /* of process names */
}
