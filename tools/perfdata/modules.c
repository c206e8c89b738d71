/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/modules.h"

#include "support/file.h"
#include "support/text.h"
#include "tools/common/cli.h"

#include <stdlib.h>

/* A line is: name, size, use count, users, state, address. */
static void visit_line(char *line, module_fn *visit, void *user)
{
	const char *const address = strstr(line, " 0x");
	struct loaded_module module = { .name = strsep(&line, " ") };

	if (address && parse_number((struct span){ line, strcspn(line, " ") }, 10, &module.size) &&
	    parse_number((struct span){ address + 1, strcspn(address + 1, BLANKS) }, 0,
			 &module.start) &&
	    module.start)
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
