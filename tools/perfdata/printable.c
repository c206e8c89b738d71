/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/printable.h"

#include "tools/perfdata/format.h"
#include "tools/utf8.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Controls, which terminals obey, and the two characters that XML forbids. */
static bool is_unprintable(const unsigned char *character, size_t length)
{
	if (length == 1)
		return character[0] < ' ' || character[0] == 0x7f;
	if (length == 2)
		return character[0] == 0xc2 && character[1] < 0xa0;
	return character[0] == 0xef && character[1] == 0xbf && character[2] >= 0xbe;
}

char *text_printable(const char *text)
{
	char *const copy = cli_must(malloc(strlen(text) * strlen("\\xNN") + 1));
	char *end = copy;

	while (*text) {
		const size_t length = utf8_length(text);

		if (length == 0 || is_unprintable((const unsigned char *)text, length)) {
			end += sprintf(end, "\\x%02x", (unsigned char)*text++);
		} else {
			end = mempcpy(end, text, length);
			text += length;
		}
	}
	*end = '\0';
	return copy;
}

__attribute__((format(printf, 1, 0))) static char *format_list(const char *format, va_list args)
{
	char *text;

	return cli_must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

__attribute__((format(printf, 2, 0))) static void say(bool is_error, const char *format,
						      va_list args)
{
	char *const message = format_list(format, args);
	char *const printable = text_printable(message);

	if (is_error)
		cli_error("%s", printable);
	else
		cli_warning("%s", printable);
	free(printable);
	free(message);
}

void text_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(false, format, args);
	va_end(args);
}

void text_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	say(true, format, args);
	va_end(args);
}

const char *text_format(struct pool *strings, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *const text = format_list(format, args);
	const char *const kept = pool_string(strings, text);

	va_end(args);
	free(text);
	return kept;
}

const char *text_build_id(struct pool *strings, const unsigned char *bytes, size_t size)
{
	char digits[2 * PERFDATA_BUILD_ID_MAX + 1];

	/* The format cuts long ids, and old writers pad short ones. */
	if (size > PERFDATA_BUILD_ID_MAX)
		size = PERFDATA_BUILD_ID_MAX;
	while (size && bytes[size - 1] == 0)
		size--;
	for (size_t i = 0; i < size; i++)
		sprintf(digits + 2 * i, "%02x", bytes[i]);
	return size ? pool_string(strings, digits) : NULL;
}

const char *text_base_name(const char *path)
{
	const char *const slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
