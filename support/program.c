/* SPDX-License-Identifier: MIT */
#include "support/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct program_search program_search(const char *name)
{
	const char *const path = strchr(name, '/') ? "" : getenv("PATH");

	return (struct program_search){ .name = name,
					.folders = span_of(path ? path : "/bin:/usr/bin") };
}

bool program_next(struct program_search *search)
{
	struct stat status;

	for (struct span folder; span_next(&search->folders, ':', &folder);) {
		const int length =
			snprintf(search->path, sizeof(search->path), "%.*s%s%s", SPAN_ARGS(folder),
				 folder.length ? "/" : "", search->name);

		if ((size_t)length < sizeof(search->path) && stat(search->path, &status) == 0 &&
		    S_ISREG(status.st_mode) && access(search->path, X_OK) == 0)
			return true;
	}
	return false;
}
