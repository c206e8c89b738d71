/* SPDX-License-Identifier: MIT */
#include "tools/utf8.h"

#include <locale.h>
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
