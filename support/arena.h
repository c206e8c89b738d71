/* SPDX-License-Identifier: MIT */
/* Memory that is released all at once. Every call returns NULL when memory runs out. */
#ifndef OPEV_SUPPORT_ARENA_H
#define OPEV_SUPPORT_ARENA_H

#include <stddef.h>

struct arena_block;

/* All zeros is an empty arena. */
struct arena {
	struct arena_block *blocks;
	char *next;
	size_t room, block_size;
	void (*on_failure)(struct arena *arena); /* may be NULL; it may exit or jump away */
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void arena_release(struct arena *arena);

/* An array that grows in an arena. Adding to it moves its items. */
#define LIST_OF(type)                                                                              \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count;                                                                      \
	}

/* Gives -ENOMEM or 0. */
#define LIST_ADD(arena, list, value)                                                               \
	list_append((arena), &(list)->items, &(list)->count, &(value),                             \
		    sizeof(__typeof__(*(list)->items)))

#define LIST_FOR_EACH(type, variable, list)                                                        \
	for (const type *(variable) = (list)->items;                                               \
	     (variable) && (variable) < (list)->items + (list)->count; (variable)++)

int list_append(struct arena *arena, void *items, size_t *count, const void *item, size_t size);

#endif
