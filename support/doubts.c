/* SPDX-License-Identifier: MIT */
#include "support/doubts.h"

#include <string.h>

static bool has(const struct opev_doubt *list, const struct opev_doubt *doubt, bool by_kind)
{
	FOR_EACH_DOUBT(other, list)
		if (strcmp(other->kind, doubt->kind) == 0 &&
		    (by_kind ? other->is_partial >= doubt->is_partial
			     : strcmp(other->text, doubt->text) == 0))
			return true;
	return false;
}

static struct opev_doubt *copy_of(struct arena *arena, const struct opev_doubt *doubt)
{
	const struct opev_doubt copy = { .kind = arena_strdup(arena, doubt->kind),
					 .text = arena_strdup(arena, doubt->text),
					 .hint = doubt->hint ? arena_strdup(arena, doubt->hint)
							     : NULL,
					 .is_partial = doubt->is_partial };

	return copy.kind && copy.text ? arena_copy(arena, &copy, sizeof(copy)) : NULL;
}

static void add(struct arena *arena, const struct opev_doubt **list, const struct opev_doubt *more,
		bool by_kind)
{
	static const struct opev_doubt no_memory = {
		.kind = "no-memory",
		.text = "memory ran out, so not all that is known against the value was kept",
		.is_partial = true,
	};
	const struct opev_doubt *const old = *list, **end = list;

	FOR_EACH_DOUBT(doubt, more) {
		if (doubt->text && has(old, doubt, by_kind))
			continue;

		struct opev_doubt *const copy = doubt->text ? copy_of(arena, doubt) : NULL;

		if (!copy) {
			*end = &no_memory;
			return;
		}
		copy->next = old;
		*end = copy;
		end = &copy->next;
	}
}

void doubts_add(struct arena *arena, const struct opev_doubt **list, const struct opev_doubt *more)
{
	add(arena, list, more, false);
}

void doubts_add_kinds(struct arena *arena, const struct opev_doubt **list,
		      const struct opev_doubt *more)
{
	add(arena, list, more, true);
}

const struct opev_doubt *doubts_find(const struct opev_doubt *list, const char *kind)
{
	while (list && strcmp(list->kind, kind) != 0)
		list = list->next;
	return list;
}

const struct opev_doubt *doubts_partial(const struct opev_doubt *list)
{
	while (list && !list->is_partial)
		list = list->next;
	return list;
}
