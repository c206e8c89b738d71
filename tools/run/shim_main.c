/* SPDX-License-Identifier: MIT */
/* opev-shim: what a script starts in place of a profiler. It becomes `opev run` on the real one. */
#include "support/file.h"
#include "tools/run/shim_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126 };

static struct arena arena;

static int fail(const char *action, const char *path, int error)
{
	fprintf(stderr, SHIM_PROGRAM ": cannot %s %s: %s\n", action, path, strerror(error));
	return EXIT_CANNOT_RUN;
}

/* A profiler may be a wrapper that looks for its own name on the PATH. */
static void drop_from_path(const char *link)
{
	char *const path = getenv("PATH") ? arena_printf(&arena, "%s", getenv("PATH")) : NULL;
	const char *const folder =
		arena_printf(&arena, "%.*s:", (int)(basename(link) - link - 1), link);
	char *const found = path && folder ? strstr(path, folder) : NULL;

	if (found) {
		memmove(found, found + strlen(folder), strlen(found + strlen(folder)) + 1);
		setenv("PATH", path, 1);
	}
}

int main(int argc, char **argv)
{
	/* argv[0] may be a bare name. NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const char *const link = (const char *)getauxval(AT_EXECFN);
	const char *const file = arena_printf(&arena, SHIM_FILE_FORMAT, SHIM_FILE_ARGS(link));
	char *text;
	size_t length, count = 0;
	const int result = file ? file_read(&arena, file, &text, &length) : -ENOMEM;
	char **const command =
		result == 0 ? arena_alloc(&arena, (length + (size_t)argc + 1) * sizeof(*command))
			    : NULL;

	if (!command)
		return fail("read the command for", link, result < 0 ? -result : ENOMEM);

	const char *const end = text + length;

	/* The script may have cleared these, or set its own. */
	for (char *value; text < end && (value = strchr(text, '='));
	     text = strchr(value, '\0') + 1) {
		*value++ = '\0';
		setenv(text, value, 0);
	}
	for (text++; text < end; text += strlen(text) + 1)
		command[count++] = text;
	if (!count)
		return fail("read the command for", link, EINVAL);
	for (int i = 1; i < argc; i++)
		command[count++] = argv[i];
	drop_from_path(link);
	execv(command[0], command);
	return fail("run", command[0], errno);
}
