/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/printable.h"

#include "tools/common/utf8.h"
#include "tools/perfdata/format.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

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
