/* SPDX-License-Identifier: MIT */
/* Reads untrusted bytes. Past the end it gives zeros and remembers that it failed. */
#ifndef OPEV_TOOLS_PERFDATA_CURSOR_H
#define OPEV_TOOLS_PERFDATA_CURSOR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const char *next;
	size_t left;
	bool failed;
};

/* The next `size` bytes, as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size)
{
	if (size > cursor->left) {
		*cursor = (struct cursor){ .next = "", .failed = true };
		return *cursor;
	}

	const struct cursor part = { .next = cursor->next, .left = (size_t)size };

	cursor->next += part.left;
	cursor->left -= part.left;
	return part;
}

static inline void cursor_copy(struct cursor *cursor, void *out, size_t size)
{
	const struct cursor part = cursor_take(cursor, size);

	if (part.failed)
		memset(out, 0, size);
	else
		memcpy(out, part.next, size);
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

/* The NUL-terminated text at the cursor, which stays where it is. */
static inline const char *cursor_text(struct cursor *cursor)
{
	if (memchr(cursor->next, '\0', cursor->left))
		return cursor->next;
	cursor->failed = true;
	return "";
}

/* A text behind its 32-bit size. */
static inline const char *cursor_string(struct cursor *cursor)
{
	struct cursor part = cursor_take(cursor, cursor_u32(cursor));
	const char *const text = part.left ? cursor_text(&part) : "";

	cursor->failed |= part.failed;
	return text;
}

#endif
