/* SPDX-License-Identifier: MIT */
#include "support/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first block holds a whole simple plan, and is small enough for malloc's fast path. */
enum { FIRST_BLOCK_BYTES = 960, LARGEST_BLOCK_BYTES = 1 << 16 };

struct arena_block {
	struct arena_block *previous;
	alignas(max_align_t) char data[];
};

void (*on_out_of_memory)(void);

static char *fail(struct arena *arena)
{
	if (arena)
		arena->has_failed = true;
	if (on_out_of_memory)
		on_out_of_memory();
	return NULL;
}

static char *add_block(struct arena *arena, size_t size)
{
	struct arena_block *const block = malloc(sizeof(*block) + size);

	if (!block)
		return fail(arena);
	block->previous = arena->blocks;
	arena->blocks = block;
	return block->data;
}

static void *take(struct arena *arena, size_t size)
{
	size = (size + alignof(max_align_t)) & ~(alignof(max_align_t) - 1);
	if (size > arena->room) {
		if (arena->block_size < LARGEST_BLOCK_BYTES)
			arena->block_size =
				arena->block_size ? 2 * arena->block_size : FIRST_BLOCK_BYTES;
		if (size > arena->block_size / 2)
			return add_block(arena, size);

		char *const data = add_block(arena, arena->block_size);

		if (!data)
			return NULL;
		arena->next = data;
		arena->room = arena->block_size;
	}
	arena->next += size;
	arena->room -= size;
	return arena->next - size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	void *const memory = take(arena, size);

	return memory ? memset(memory, 0, size) : NULL;
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *const memory = take(arena, size);

	return memory && size ? memcpy(memory, data, size) : memory;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	char *const copy = take(arena, length + 1);

	if (copy) {
		memcpy(copy, text, length);
		copy[length] = '\0';
	}
	return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_strndup(arena, text, strlen(text));
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	const int length = vasprintf(&text, format, args);

	va_end(args);
	if (length < 0)
		return fail(arena);

	char *const copy = arena_strndup(arena, text, (size_t)length);

	free(text);
	return copy;
}

int list_grow(struct arena *arena, void *items, size_t count, size_t size)
{
	const size_t capacity = count ? 2 * count : 1;
	void *array;

	/* Capacities are powers of two, so the count alone tells when an array is full. */
	if (count & (count - 1))
		return 0;
	memcpy(&array, items, sizeof(array));

	void *const larger =
		arena ? take(arena, capacity * size) : reallocarray(array, capacity, size);

	if (!larger) {
		fail(arena);
		return -ENOMEM;
	}
	if (arena && count)
		memcpy(larger, array, count * size);
	memcpy(items, &larger, sizeof(larger));
	return 0;
}

void arena_release(struct arena *arena)
{
	/* The arena itself may live in one of its blocks. */
	for (struct arena_block *block = arena->blocks, *previous; block; block = previous) {
		previous = block->previous;
		free(block);
	}
}
