/* SPDX-License-Identifier: MIT */
#include "resolve/glob.h"

#include "support/file.h"

#include <fnmatch.h>

int glob_tracepoints(const struct sysfs *sysfs, struct arena *arena, const struct spec *spec,
		     glob_fn *visit, const void *user)
{
	struct span rest = spec->tail;
	struct part word;

	if (spec->kind != OPEV_SPEC_NAMED || !word_next(&rest, &word) || word.separator != ':')
		return 0;

	const char *const pattern =
		arena_printf(arena, "%.*s/%.*s", SPAN_ARGS(spec->head), SPAN_ARGS(word.text));
	const char *const events =
		pattern && strchr(pattern, GLOB_SIGN) ? tracefs_events(sysfs, arena) : NULL;
	int count = 0;

	for (const char *const *system = events ? folder_list(arena, "%s", events) : NULL;
	     system && *system; system++)
		for (const char *const *name = folder_list(arena, "%s/%s", events, *system);
		     name && *name; name++) {
			const char *const path = arena_printf(arena, "%s/%s", *system, *name);

			if (!path || fnmatch(pattern, path, FNM_PATHNAME) != 0 ||
			    !file_exists("%s/%s/id", events, path))
				continue;

			const int result = visit(user, arena_printf(arena, "%s:%s%.*s", *system,
								    *name, SPAN_ARGS(rest)));

			if (result < 0)
				return result;
			count++;
		}
	return count;
}
