/* SPDX-License-Identifier: MIT */
#include "tools/session/kernel_file.h"

#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>

char *kernel_file_text(const char *path, ...)
{
	char name[PATH_MAX];
	va_list args;

	va_start(args, path);
	const int length = vsnprintf(name, sizeof(name), path, args);

	va_end(args);

	FILE *const file = length < PATH_MAX ? fopen(name, "re") : NULL;
	char *text = NULL;
	size_t size = 0;

	if (!file)
		return NULL;
	if (getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = NULL;
	}
	fclose(file);
	return text;
}

long kernel_file_number(const char *path, long otherwise)
{
	char *const text = kernel_file_text("%s", path);
	char *end;

	if (!text)
		return otherwise;

	const long number = strtol(text, &end, 10);
	const bool found = end != text;

	free(text);
	return found ? number : otherwise;
}
