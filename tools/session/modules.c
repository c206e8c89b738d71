/* SPDX-License-Identifier: MIT */
#include "tools/session/modules.h"

#include "tools/session/kernel_file.h"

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
	char *const text = kernel_file_text("%s/proc/modules", root);

	for (char *rest = text; rest;)
		visit_line(strsep(&rest, "\n"), visit, user);
	free(text);
}
