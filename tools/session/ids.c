/* SPDX-License-Identifier: MIT */
#include "tools/session/ids.h"

#include "tools/cli.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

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

void ids_add(struct ids *ids, int id)
{
	const size_t at = first_not_below(ids, id);

	if (at < ids->count && ids->items[at] == id)
		return;
	if (ids->count == ids->capacity) {
		ids->capacity = ids->capacity ? 2 * ids->capacity : 16;
		ids->items = cli_must(reallocarray(ids->items, ids->capacity, sizeof(int)));
	}
	memmove(ids->items + at + 1, ids->items + at, (ids->count - at) * sizeof(int));
	ids->items[at] = id;
	ids->count++;
}

void ids_add_all(struct ids *ids, const struct ids *more)
{
	for (size_t i = 0; i < more->count; i++)
		ids_add(ids, more->items[i]);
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

void ids_free(struct ids *ids)
{
	free(ids->items);
	*ids = (struct ids){ 0 };
}

/* Returns -1 unless a number up to `highest` is next. */
static long long take_number(const char **text, int highest)
{
	char *end;

	if (!isdigit((unsigned char)**text))
		return -1;

	const long long number = strtoll(*text, &end, 10);

	*text = end;
	return number <= highest ? number : -1;
}

static bool parse(struct ids *ids, const char *text, bool with_ranges, int highest)
{
	static const char separators[] = ", \t\r\n";

	text += strspn(text, separators);
	do {
		const long long first = take_number(&text, highest);
		long long last = first;

		if (with_ranges && *text == '-') {
			text++;
			last = take_number(&text, highest);
		}
		if (first < 0 || last < first)
			return false;
		for (long long id = first; id <= last; id++)
			ids_add(ids, (int)id);
		text += strspn(text, separators);
	} while (*text);
	return true;
}

bool ids_parse(struct ids *ids, const char *text)
{
	return parse(ids, text, false, INT_MAX);
}

bool ids_parse_cpus(struct ids *ids, const char *text)
{
	return parse(ids, text, true, HIGHEST_CPU);
}

char *ids_format(const struct ids *ids)
{
	char *text = NULL;
	size_t length;
	FILE *const out = cli_must(open_memstream(&text, &length));

	for (size_t i = 0; i < ids->count; i++) {
		const size_t first = i;

		while (i + 1 < ids->count && ids->items[i + 1] - 1 == ids->items[i])
			i++;
		fprintf(out, "%s%d", first ? "," : "", ids->items[first]);
		if (i > first)
			fprintf(out, "-%d", ids->items[i]);
	}
	fclose(out);
	return cli_must(text);
}
