/* SPDX-License-Identifier: MIT */
#include "support/text.h"

#include <errno.h>
#include <fnmatch.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

struct span span_trim(struct span text)
{
	while (text.length && is_blank(text.start[0]))
		text = span_from(text, 1);
	while (text.length && is_blank(text.start[text.length - 1]))
		text.length--;
	return text;
}

bool span_next(struct span *list, char separator, struct span *item)
{
	if (!list->start)
		return false;

	const char *const end = memchr(list->start, separator, list->length);

	*item = (struct span){ list->start, end ? (size_t)(end - list->start) : list->length };
	*list = end ? span_from(*list, item->length + 1) : (struct span){ 0 };
	return true;
}

static bool pattern_matches(struct span pattern, const char *name)
{
	char text[MAX_NAME_BYTES + 1];
	size_t plain = 0;

	/* Nearly every call is settled before the first wildcard, and fnmatch() is slow. */
	for (; plain < pattern.length; plain++) {
		const char c = pattern.start[plain];

		if (c == '*' || c == '?' || c == '[' || c == '\\')
			break;
		if (c != name[plain] && (c == '.' || c == ':' || fold(c) != fold(name[plain])))
			return false;
	}
	if (plain == pattern.length)
		return name[plain] == '\0';
	snprintf(text, sizeof(text), "%.*s", SPAN_ARGS(span_from(pattern, plain)));
	return fnmatch(text, name + plain, FNM_CASEFOLD) == 0;
}

bool patterns_match(const char *patterns, const char *name)
{
	struct span list = span_of(patterns), item;

	while (span_next(&list, ',', &item))
		if (pattern_matches(span_trim(item), name))
			return true;
	return false;
}

bool parse_number(struct span text, unsigned base, uint64_t *value)
{
	char digits[72], *end;

	/* strtoull() would take blanks and a sign. */
	if (text.length == 0 || text.length >= sizeof(digits) || text.start[0] < '0')
		return false;
	memcpy(digits, text.start, text.length);
	digits[text.length] = '\0';
	errno = 0;
	*value = strtoull(digits, &end, (int)base);
	return errno == 0 && *end == '\0';
}

bool list_has(const char *list, struct span name)
{
	for (const char *item = list; item && *item; item += *item == ',') {
		size_t length = 0;

		while (item[length] && item[length] != ',')
			length++;
		if (length == name.length && strncasecmp(item, name.start, length) == 0)
			return true;
		item += length;
	}
	return false;
}

int next_range(struct span *list, uint64_t *low, uint64_t *high)
{
	struct span range, first;

	if (!span_next(list, ',', &range))
		return 0;
	if (!span_next(&range, '-', &first) || !parse_number(first, 0, low))
		return -EINVAL;
	*high = *low;
	if (range.start && !parse_number(range, 0, high))
		return -EINVAL;
	return *low <= *high ? 1 : -EINVAL;
}

bool parse_real(const char *text, const char **end, double *value)
{
	const locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL);
	char *rest;

	if (!c_locale)
		return false;
	*value = strtod_l(text, &rest, c_locale);
	freelocale(c_locale);
	*end = rest;
	return rest != text && isfinite(*value);
}

enum { LONGEST_SUGGESTION = sizeof(((struct suggestion *)NULL)->best) - 1 };

/* Insertions, deletions, changes and swaps of neighbours. Gives up beyond `limit`. */
static size_t edit_distance(struct span a, struct span b, size_t limit)
{
	size_t rows[3][LONGEST_SUGGESTION + 1] = { 0 };

	for (size_t j = 0; j <= b.length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a.length; i++) {
		size_t *const row = rows[i % 3];
		const size_t *const above = rows[(i + 2) % 3], *const two_above = rows[(i + 1) % 3];
		size_t least = row[0] = i;

		for (size_t j = 1; j <= b.length; j++) {
			const char x = fold(a.start[i - 1]), y = fold(b.start[j - 1]);

			row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + (x != y));
			if (i > 1 && j > 1 && x == fold(b.start[j - 2]) &&
			    y == fold(a.start[i - 2]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
			least = MIN(least, row[j]);
		}
		if (least > limit)
			return least;
	}
	return rows[a.length % 3][b.length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	const struct span typed = suggestion->typed, known = span_of(candidate);
	size_t limit = MIN((typed.length + 2) / 4, 3);

	if (suggestion->best[0]) {
		if (suggestion->distance == 0)
			return;
		limit = suggestion->distance - 1;
	}
	if (known.length > LONGEST_SUGGESTION || known.length > typed.length + limit ||
	    typed.length > known.length + limit)
		return;

	const size_t distance = edit_distance(typed, known, limit);

	if (distance <= limit) {
		suggestion->distance = distance;
		memcpy(suggestion->best, candidate, known.length + 1);
	}
}
