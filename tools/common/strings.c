/* SPDX-License-Identifier: MIT */
#include "tools/common/strings.h"

#include "tools/common/utf8.h"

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

const char *text_base_name(const char *path)
{
	const char *const slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
