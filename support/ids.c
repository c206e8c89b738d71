/* SPDX-License-Identifier: MIT */
#include "support/ids.h"

#include "support/text.h"

#include <limits.h>
#include <stdio.h>

/* Eight times what the kernel can be built for. It bounds the cost of a range. */
enum { HIGHEST_CPU = 65535 };

static size_t first_not_below(const struct ids *ids, int id)
{
	size_t low = 0, high = ids->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (ids->items[middle] < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void ids_add(struct arena *arena, struct ids *ids, int id)
{
	const size_t at = first_not_below(ids, id);

	if ((at < ids->count && ids->items[at] == id) || LIST_ADD(arena, ids, id) < 0)
		return;
	memmove(ids->items + at + 1, ids->items + at, (ids->count - 1 - at) * sizeof(int));
	ids->items[at] = id;
}

void ids_add_all(struct arena *arena, struct ids *ids, const struct ids *more)
{
	for (size_t i = 0; i < more->count; i++)
		ids_add(arena, ids, more->items[i]);
}

ssize_t ids_find(const struct ids *ids, int id)
{
	const size_t at = first_not_below(ids, id);

	return at < ids->count && ids->items[at] == id ? (ssize_t)at : -1;
}

bool ids_has(const struct ids *ids, int id)
{
	return ids_find(ids, id) >= 0;
}

bool ids_has_all(const struct ids *ids, const struct ids *wanted)
{
	for (size_t i = 0; i < wanted->count; i++)
		if (!ids_has(ids, wanted->items[i]))
			return false;
	return true;
}

bool ids_equal(const struct ids *left, const struct ids *right)
{
	return left->count == right->count && ids_has_all(left, right);
}

static bool parse(struct arena *arena, struct ids *ids, const char *text, bool are_cpus)
{
	static const char separators[] = "," BLANKS;

	text += strspn(text, separators);
	do {
		struct span item = { text, strcspn(text, separators) }, low = item;
		uint64_t first, last;

		text += item.length;
		if (are_cpus)
			span_next(&item, '-', &low);
		if (!parse_number(low, 10, &first) ||
		    !parse_number(item.start ? item : low, 10, &last) || last < first ||
		    last > (are_cpus ? HIGHEST_CPU : INT_MAX))
			return false;
		for (uint64_t id = first; id <= last; id++)
			ids_add(arena, ids, (int)id);
		text += strspn(text, separators);
	} while (*text);
	return true;
}

bool ids_parse(struct arena *arena, struct ids *ids, const char *text)
{
	return parse(arena, ids, text, false);
}

bool ids_parse_cpus(struct arena *arena, struct ids *ids, const char *text)
{
	return parse(arena, ids, text, true);
}

char *ids_format(struct arena *arena, const struct ids *ids)
{
	const size_t size = ids->count * sizeof("-2147483648") + 1;
	char *const text = arena_alloc(arena, size);

	for (size_t i = 0, used = 0; text && i < ids->count; i++) {
		const size_t first = i;

		while (i + 1 < ids->count && ids->items[i + 1] - 1 == ids->items[i])
			i++;
		used += (size_t)snprintf(text + used, size - used, "%s%d", first ? "," : "",
					 ids->items[first]);
		if (i > first)
			used += (size_t)snprintf(text + used, size - used, "-%d", ids->items[i]);
	}
	return text;
}
