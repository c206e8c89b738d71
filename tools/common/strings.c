/* SPDX-License-Identifier: MIT */
#include "tools/common/strings.h"
#include <locale.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { LAST_ASCII = 0x7f, LAST_CODE_POINT = 0x10ffff, LONGEST_CHARACTER = 4, ESCAPE_WIDTH = 4 };

struct character {
	size_t length; /* 0 if the bytes are not UTF-8 */
	size_t width;
	bool is_printable;
};

static struct character decode_beyond_ascii(const char *text)
{
	static locale_t utf8;
	mbstate_t state = { 0 };
	wchar_t code = 0;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

	const locale_t previous = uselocale(utf8);
	const size_t length = mbrtowc(&code, text, strnlen(text, LONGEST_CHARACTER), &state);
	const int width = wcwidth(code);

	uselocale(previous);
	if (length > LONGEST_CHARACTER || code > LAST_CODE_POINT)
		return (struct character){ 0 };
	/* Terminals obey the controls, and XML forbids the other two. */
	return (struct character){ length, width < 0 ? 1 : (size_t)width,
				   code >= 0xa0 && code != 0xfffe && code != 0xffff };
}

static inline struct character decode(const char *text)
{
	if ((unsigned char)*text > LAST_ASCII)
		return decode_beyond_ascii(text);
	return (struct character){ 1, 1, *text >= ' ' && *text != LAST_ASCII };
}

size_t utf8_length(const char *text)
{
	return decode(text).length;
}

void utf8_write_printable(FILE *stream, const char *text, const char *kept)
{
	const char *unwritten = text;

	while (*text) {
		const struct character character = decode(text);

		if (character.is_printable || strchr(kept, *text)) {
			text += character.length;
			continue;
		}
		fprintf(stream, "%.*s\\x%02x", (int)(text - unwritten), unwritten,
			(unsigned char)*text);
		unwritten = ++text;
	}
	fputs(unwritten, stream);
}

size_t utf8_width(const char *text)
{
	size_t width = 0;

	while (*text) {
		const struct character character = decode(text);

		width += character.is_printable ? character.width : ESCAPE_WIDTH;
		text += character.is_printable ? character.length : 1;
	}
	return width;
}

char *text_printable(const char *text)
{
	const char *rest = text;

	/* A stream costs more than the rest of a row, and few names need one. */
	while (*rest >= ' ' && *rest <= '~')
		rest++;
	if (!*rest)
		return cli_must(strdup(text));

	char *copy = NULL;
	size_t size;
	FILE *const stream = cli_must(open_memstream(&copy, &size));

	utf8_write_printable(stream, text, "");
	fclose(stream);
	return cli_must(copy);
}

const char *text_format(struct pool *strings, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	cli_must(vasprintf(&text, format, args) < 0 ? NULL : text);
	va_end(args);

	const char *const kept = pool_string(strings, text);

	free(text);
	return kept;
}

const char *text_base_name(const char *path)
{
	const char *const slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
