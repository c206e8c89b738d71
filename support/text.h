/* SPDX-License-Identifier: MIT */
/* Slices of text, names and numbers. Nothing here depends on the caller's locale. */
#ifndef OPEV_SUPPORT_TEXT_H
#define OPEV_SUPPORT_TEXT_H

#include "support/macros.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { MAX_NAME_BYTES = 255 };

#define BLANKS " \t\r\n\f\v"
#define DIGITS "0123456789"

struct span {
	const char *start;
	size_t length;
};

/* The arguments for "%.*s". */
#define SPAN_ARGS(span) (int)(span).length, (span).start

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline struct span span_from(struct span text, size_t offset)
{
	return (struct span){ text.start + offset, text.length - offset };
}

static inline bool span_equals(struct span text, const char *other)
{
	return strncmp(text.start, other, text.length) == 0 && other[text.length] == '\0';
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_blank(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Names are compared without case, and with '.' equal to ':'. */
static inline char fold(char c)
{
	if (c >= 'A' && c <= 'Z')
		return (char)(c | ('a' - 'A'));
	return (char)(c == '.' ? ':' : c);
}

/* Finding a field is mostly this call failing on the first byte, so that case is kept cheap. */
static inline bool span_matches(struct span text, const char *name)
{
	enum { FOLDED_BITS = ('a' ^ 'A') | ('.' ^ ':') };

	for (size_t i = 0; i < text.length; i++) {
		const int difference = text.start[i] ^ name[i];

		if (difference &&
		    ((difference & ~FOLDED_BITS) || fold(text.start[i]) != fold(name[i])))
			return false;
	}
	return name[text.length] == '\0';
}

/* The text without the UTF-8 byte order mark that some editors put first. */
static inline struct span skip_byte_order_mark(struct span text)
{
	static const char mark[] = { '\xef', '\xbb', '\xbf' };

	if (text.length >= sizeof(mark) && memcmp(text.start, mark, sizeof(mark)) == 0)
		return span_from(text, sizeof(mark));
	return text;
}

struct span span_trim(struct span text);

/* Takes the next item off a list. Returns false once the last has been taken. */
bool span_next(struct span *list, char separator, struct span *item);

/* Whether a comma list of shell patterns, ignoring case, matches `name`. */
bool patterns_match(const char *patterns, const char *name);

/* All of `text` as an unsigned number; `base` 0 reads it as C does. */
bool parse_number(struct span text, unsigned base, uint64_t *value);

/* Whether a comma list, which may be NULL, has the name in any letter case. */
bool list_has(const char *list, struct span name);

/* Takes "N" or "LOW-HIGH" off a comma list. Returns 1, 0 at the end, or -EINVAL. */
int next_range(struct span *list, uint64_t *low, uint64_t *high);

/* strtod() in the C locale. Returns false if there is no finite number at `text`. */
bool parse_real(const char *text, const char **end, double *value);

/* Finds the known name closest to a mistyped one. Start with: { .typed = word } */
struct suggestion {
	struct span typed;
	size_t distance;
	char best[128]; /* "" if nothing is close */
};

void suggestion_offer(struct suggestion *suggestion, const char *candidate);

#endif
