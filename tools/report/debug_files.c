/* SPDX-License-Identifier: MIT */
#include "tools/report/debug_files.h"

#include "support/file.h"
#include "support/text.h"
#include "tools/perfdata/printable.h"

#include <stdlib.h>

/* Without a link, the file has the binary's name, with ".debug" or, in another folder, without. */
static bool is_in(struct span folder, struct span below, const char *name, const char *link)
{
	return file_exists("%.*s/%.*s/%s%s", SPAN_ARGS(folder), SPAN_ARGS(below),
			   link ? link : name, link ? "" : ".debug") ||
	       (!link && folder.length &&
		file_exists("%.*s/%.*s/%s", SPAN_ARGS(folder), SPAN_ARGS(below), name));
}

/* A relative folder is below the binary's. An absolute one may have any tail of that below it. */
static bool is_on_path(const char *folders, const char *path, const char *link)
{
	const char *const name = text_base_name(path);
	const struct span own =
		*path == '/' ? (struct span){ path, (size_t)(name - path) } : span_of("");
	struct span rest = span_of(folders), folder;

	while (span_next(&rest, ':', &folder)) {
		if (!folder.length || *folder.start != '/') {
			if (folder.length ? is_in(own, folder, name, link)
					  : is_in(folder, own, name, link))
				return true;
			continue;
		}
		for (size_t i = 0; i < own.length; i++)
			if (own.start[i] == '/' && is_in(folder, span_from(own, i), name, link))
				return true;
	}
	return false;
}

static bool may_be_found_by_name(const char *folders, const char *path, const char *link)
{
	/* A link with a folder is to the part that dwz took out of several debug files. */
	if (!path || (link && strchr(link, '/')) || is_on_path(folders, path, link))
		return true;

	char *const real = realpath(path, NULL);
	const bool is_there = real && strcmp(real, path) != 0 && is_on_path(folders, real, link);

	free(real);
	return is_there;
}

int debug_file_find(Dwfl_Module *module, void **user, const char *module_name, Dwarf_Addr base,
		    const char *path, const char *link, GElf_Word checksum, char **found)
{
	const bool searches = getenv("DEBUGINFOD_URLS") || may_be_found_by_name(*user, path, link);

	return (searches ? dwfl_standard_find_debuginfo : dwfl_build_id_find_debuginfo)(
		module, user, module_name, base, path, link, checksum, found);
}
