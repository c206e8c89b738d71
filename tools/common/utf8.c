/* SPDX-License-Identifier: MIT */
#include "tools/common/utf8.h"

#include <locale.h>
#include <stdbool.h>
#include <string.h>
#include <wchar.h>

enum { LAST_ASCII = 0x7f, LAST_CODE_POINT = 0x10ffff, LONGEST_CHARACTER = 4 };

size_t utf8_length(const char *text)
{
	static locale_t utf8;
	mbstate_t state = { 0 };
	wchar_t character;

	if ((unsigned char)*text <= LAST_ASCII)
		return 1;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);

	const locale_t previous = uselocale(utf8);
	const size_t length = mbrtowc(&character, text, strnlen(text, LONGEST_CHARACTER), &state);

	uselocale(previous);
	return length <= LONGEST_CHARACTER && character <= LAST_CODE_POINT ? length : 0;
}

/* Controls, which terminals obey, and the two characters that XML forbids. */
static bool is_unprintable(const unsigned char *character, size_t length)
{
	if (length == 1)
		return character[0] < ' ' || character[0] == LAST_ASCII;
	if (length == 2)
		return character[0] == 0xc2 && character[1] < 0xa0;
	return character[0] == 0xef && character[1] == 0xbf && character[2] >= 0xbe;
}

void utf8_write_printable(FILE *stream, const char *text, const char *kept)
{
	const char *unwritten = text;

	while (*text) {
		const size_t length = utf8_length(text);

		if (length &&
		    (!is_unprintable((const unsigned char *)text, length) || strchr(kept, *text))) {
			text += length;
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

	for (; *text; text++)
		width += ((unsigned char)*text & 0xc0) != 0x80;
	return width;
}
