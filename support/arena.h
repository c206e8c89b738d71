/* SPDX-License-Identifier: MIT */
/* Memory that is released all at once. Every call returns NULL when memory runs out. */
#ifndef OPEV_SUPPORT_ARENA_H
#define OPEV_SUPPORT_ARENA_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

/* The commands set this to exit, so that there no arena, list, table or pool can fail. */
extern void (*on_out_of_memory)(void);

struct arena_block;

/* All zeros is an empty arena. */
struct arena {
	struct arena_block *blocks;
	char *next;
	size_t room, block_size;
	bool has_failed; /* some call has found no memory */
};

/* Zeroed, and aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *data, size_t size);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
void arena_release(struct arena *arena);

/* An array that grows at its end. Adding to it moves its items. */
#define LIST_OF(type)                                                                              \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count;                                                                      \
	}

/* Gives 0 or -ENOMEM. With a NULL arena the items are on the heap, and the caller's to free. */
#define LIST_ADD(arena, list, ...)                                                                 \
	(list_grow((arena), &(list)->items, (list)->count, sizeof(__typeof__(*(list)->items))) < 0 \
		 ? -ENOMEM                                                                         \
		 : ((list)->items[(list)->count] = (__VA_ARGS__), list_count_one(&(list)->count)))

#define LIST_FOR_EACH(type, variable, list)                                                        \
	for (const type *(variable) = (list)->items;                                               \
	     (variable) && (variable) < (list)->items + (list)->count; (variable)++)

/* Makes room for one item after `count`. `items` is the address of the array's pointer. */
int list_grow(struct arena *arena, void *items, size_t count, size_t size);

static inline int list_count_one(size_t *count)
{
	++*count;
	return 0;
}

#endif
