/* SPDX-License-Identifier: MIT */
/* Buffered output that stops at its first error, so that a file never has a gap. */
#ifndef OPEV_TOOLS_PERFDATA_WRITER_H
#define OPEV_TOOLS_PERFDATA_WRITER_H

#include <stddef.h>
#include <stdint.h>

struct writer {
	int fd;
	int error;	 /* the first errno, or 0 */
	uint64_t offset; /* where the next byte will go */
	unsigned char *buffer;
	size_t used;
};

struct writer writer_new(int fd);
/* The descriptor stays open. */
void writer_free(struct writer *writer);

/* Room for the next `size` bytes, at most a record's worth, to be filled before the next call. */
void *writer_reserve(struct writer *writer, uint16_t size);
void writer_put(struct writer *writer, const void *bytes, size_t size);
void writer_put_u32(struct writer *writer, size_t number);
void writer_put_u64(struct writer *writer, uint64_t number);
/* The text's size with its NUL, rounded up; and the text, padded with NULs to that size. */
size_t writer_text_size(const char *text, size_t multiple);
void writer_put_text(struct writer *writer, const char *text, size_t multiple);
/* A text behind its size, as the features have it. */
void writer_put_string(struct writer *writer, const char *text);

void writer_flush(struct writer *writer);
/* Flushes, and then replaces bytes that were put earlier. */
void writer_patch(struct writer *writer, uint64_t offset, const void *bytes, size_t size);

#endif
