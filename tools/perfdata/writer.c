/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/writer.h"

#include "tools/common/cli.h"
#include "tools/perfdata/format.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 256 * 1024 };

struct writer writer_new(int fd)
{
	return (struct writer){ .fd = fd, .buffer = cli_must(malloc(BUFFER_BYTES)) };
}

void writer_free(struct writer *writer)
{
	free(writer->buffer);
	writer->buffer = NULL;
}

static void write_at(struct writer *writer, uint64_t offset, const unsigned char *bytes,
		     size_t size)
{
	for (size_t done = 0; done < size && !writer->error;) {
		const ssize_t length =
			pwrite(writer->fd, bytes + done, size - done, (off_t)(offset + done));

		if (length > 0)
			done += (size_t)length;
		else
			writer->error = length < 0 ? errno : EIO;
	}
}

void writer_flush(struct writer *writer)
{
	write_at(writer, writer->offset - writer->used, writer->buffer, writer->used);
	writer->used = 0;
}

void writer_patch(struct writer *writer, uint64_t offset, const void *bytes, size_t size)
{
	writer_flush(writer);
	write_at(writer, offset, bytes, size);
}

void *writer_reserve(struct writer *writer, uint16_t size)
{
	if (writer->used + size > BUFFER_BYTES)
		writer_flush(writer);
	writer->used += size;
	writer->offset += size;
	return writer->buffer + writer->used - size;
}

void writer_put(struct writer *writer, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size; done += UINT16_MAX) {
		const uint16_t part =
			size - done < UINT16_MAX ? (uint16_t)(size - done) : UINT16_MAX;

		memcpy(writer_reserve(writer, part), (const unsigned char *)bytes + done, part);
	}
}

void writer_put_u32(struct writer *writer, size_t number)
{
	writer_put(writer, &(uint32_t){ (uint32_t)number }, sizeof(uint32_t));
}

void writer_put_u64(struct writer *writer, uint64_t number)
{
	writer_put(writer, &number, sizeof(number));
}

size_t writer_text_size(const char *text, size_t multiple)
{
	return (strlen(text) / multiple + 1) * multiple;
}

void writer_put_text(struct writer *writer, const char *text, size_t multiple)
{
	const uint16_t padding = (uint16_t)(writer_text_size(text, multiple) - strlen(text));

	writer_put(writer, text, strlen(text));
	memset(writer_reserve(writer, padding), 0, padding);
}

void writer_put_string(struct writer *writer, const char *text)
{
	writer_put_u32(writer, writer_text_size(text, PERFDATA_STRING_ALIGN));
	writer_put_text(writer, text, PERFDATA_STRING_ALIGN);
}
