/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/modules.h"

#include "support/file.h"
#include "tools/common/cli.h"

#include <stdlib.h>
#include <string.h>

/* A line is: name, size, use count, users, state, address. */
static void visit_line(char *line, module_fn *visit, void *user)
{
	const char *const address = strstr(line, " 0x");

	if (!address)
		return;

	struct loaded_module module = { .start = strtoull(address, NULL, 16) };

	module.name = strsep(&line, " ");
	module.size = strtoull(line, NULL, 10);
	if (module.start)
		visit(user, &module);
}

void modules_visit(const char *root, module_fn *visit, void *user)
{
	char *const path = cli_format("%s/proc/modules", root);
	struct arena arena = { 0 };
	char *rest;
	size_t length;

	if (file_read(&arena, path, &rest, &length) == 0)
		while (rest)
			visit_line(strsep(&rest, "\n"), visit, user);
	arena_release(&arena);
	free(path);
}
