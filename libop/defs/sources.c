/* SPDX-License-Identifier: MIT */
/* Where definitions come from: the trees, the drop-in folders and the files that are named. */
#include "defs/load.h"

#include <stdlib.h>

static const char *variable(const char *name)
{
	const char *const value = secure_getenv(name);

	return value && *value ? value : NULL;
}

static int add_file(struct sources *sources, struct arena *arena, const char *path,
		    struct fault *fault)
{
	struct line_reader file;
	const int result =
		path ? line_reader_open(&file, arena, path, NOWHERE, fault) : FAIL_NO_MEMORY(fault);

	if (result < 0)
		return result;
	return LIST_ADD(arena, &sources->files, file) < 0 ? FAIL_NO_MEMORY(fault) : 0;
}

static int add_drop_ins(struct sources *sources, struct arena *arena, const char *parent,
			const char *below, struct fault *fault)
{
	const char *const *names = folder_list(arena, "%s%s/events.d", parent, below);

	/* After su, HOME may still be another user's. */
	if (!names && errno == EACCES && !file_exists("%s%s/events.d", parent, below))
		return 0;
	if (!names) {
		const int code = errno;

		return FAIL(fault, code, NOWHERE, "cannot read %s%s/events.d: %s", parent, below,
			    strerror(code));
	}

	int result = 0;

	for (; result == 0 && *names; names++)
		if (patterns_match("*.events", *names))
			result = add_file(
				sources, arena,
				arena_printf(arena, "%s%s/events.d/%s", parent, below, *names),
				fault);
	return result;
}

static int add_named_files(struct sources *sources, struct arena *arena, const char *const *files,
			   struct fault *fault)
{
	const char *const listed = variable("OPEV_EVENTS");
	struct span list = span_of(listed ? listed : ""), path;
	int result = 0;

	while (result == 0 && span_next(&list, ':', &path))
		if (path.length)
			result = add_file(sources, arena,
					  arena_strndup(arena, path.start, path.length), fault);
	for (; result == 0 && files && *files; files++, sources->named_files++)
		result = add_file(sources, arena, arena_strdup(arena, *files), fault);
	return result;
}

/* OPROFILE_EVENTS_DIR takes the place of an installed tree, as it does for OProfile. */
static int find_oprofile_trees(struct sources *sources, const char *data, struct arena *arena,
			       struct fault *fault)
{
	const char *const tree = variable("OPROFILE_EVENTS_DIR");

	if (tree && !file_exists("%s/.", tree))
		return FAIL(fault, ENOTDIR, NOWHERE,
			    "cannot read the folder %s, which OPROFILE_EVENTS_DIR names: %s", tree,
			    strerror(errno));
	if (tree && sources->user_tree && file_is_same(tree, sources->user_tree))
		return 0;
	if (tree) {
		const char **const kept =
			sources->user_tree ? &sources->lower_tree : &sources->user_tree;

		return (*kept = arena_strdup(arena, tree)) ? 0 : FAIL_NO_MEMORY(fault);
	}
	if (!sources->is_for_oprofile)
		return 0;
	if (!variable("OPEV_DATA_DIR")) {
		sources->stock_trees[1] = "/usr/local/share/oprofile";
		sources->stock_trees[2] = "/usr/share/oprofile";
	}
	sources->stock_trees[0] = arena_printf(arena, "%s/../oprofile", data);
	return sources->stock_trees[0] ? 0 : FAIL_NO_MEMORY(fault);
}

int sources_find(struct sources *sources, const struct opev_opts *opts, struct arena *arena,
		 struct fault *fault)
{
	const char *const data = variable("OPEV_DATA_DIR") ? variable("OPEV_DATA_DIR") : PKGDATADIR;
	const char *const tree = opts->events_dir ? opts->events_dir : variable("OPEV_EVENTS_DIR");
	const char *const config = variable("XDG_CONFIG_HOME"), *const home = variable("HOME");

	if (tree && !file_exists("%s/.", tree))
		return FAIL(fault, ENOTDIR, NOWHERE, "cannot read the events folder %s: %s", tree,
			    strerror(errno));
	if (!(sources->installed_tree = arena_printf(arena, "%s/events", data)) ||
	    (tree && !(sources->user_tree = arena_strdup(arena, tree))))
		return FAIL_NO_MEMORY(fault);

	int result = find_oprofile_trees(sources, data, arena, fault);

	if (result == 0)
		result = add_drop_ins(sources, arena, data, "", fault);
	/* A build tree's tests must not see what the administrator has defined. */
	if (result == 0 && !variable("OPEV_DATA_DIR"))
		result = add_drop_ins(sources, arena, PKGSYSCONFDIR, "", fault);
	if (result == 0 && config)
		result = add_drop_ins(sources, arena, config, "/opev", fault);
	else if (result == 0 && home)
		result = add_drop_ins(sources, arena, home, "/.config/opev", fault);
	return result < 0 ? result : add_named_files(sources, arena, opts->event_files, fault);
}
