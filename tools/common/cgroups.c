/* SPDX-License-Identifier: MIT */
/* The cgroups of -G: from lists of names and patterns to a meter's cgroups. */
#include "support/table.h"
#include "tools/common/cli.h"
#include "tools/common/doubts.h"
#include "tools/common/target.h"

#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

struct match {
	const char *folder; /* NULL if it was named in full, and is not there */
	bool is_counted;
	char name[]; /* in the form in which it was typed */
};

struct search {
	struct arena arena;
	struct pool matches, inodes;
	const char *unmatched; /* the first name or pattern that is */
};

/* The perf_event controller is in cgroup v2 unless a v1 hierarchy has it. NULL with neither. */
static const char *hierarchy(void)
{
	static const char *root;
	FILE *const mounts = root ? NULL : setmntent("/proc/self/mounts", "re");

	for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
		const bool is_v1 =
			strcmp(mount->mnt_type, "cgroup") == 0 && hasmntopt(mount, "perf_event");

		if (is_v1 || (!root && strcmp(mount->mnt_type, "cgroup2") == 0))
			root = arena_strdup(&cli_arena, mount->mnt_dir);
		if (is_v1)
			break;
	}
	if (mounts)
		endmntent(mounts);
	return root;
}

static bool is_cgroup_system(const char *path)
{
	struct statfs system;

	return statfs(path, &system) == 0 &&
	       (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);
}

/* What goes before a name to make it a path. /proc/PID/cgroup starts its names with a slash too. */
static const char *prefix_of(struct arena *arena, const char *name)
{
	if (*name != '/')
		return arena_printf(arena, "%s/", hierarchy());
	for (const char *end = name; *end;) {
		end = strchrnul(end + 1, '/');
		if (is_cgroup_system(arena_strndup(arena, name, (size_t)(end - name))))
			return "";
	}
	return hierarchy();
}

static struct match *add_match(struct search *search, const char *name)
{
	return pool_intern(&search->matches, name, strlen(name) + 1);
}

/* Returns whether there is such a folder, or may be. One that has two names gets the first. */
static bool take_folder(struct search *search, const char *folder, const char *name)
{
	struct stat status = { 0 };

	if (stat(folder, &status) == 0 ? !S_ISDIR(status.st_mode) : errno != EACCES)
		return false;
	if (!pool_find(&search->inodes, &status.st_ino, sizeof(status.st_ino)))
		add_match(search, name)->folder = arena_strdup(&search->arena, folder);
	pool_intern(&search->inodes, &status.st_ino, sizeof(status.st_ino));
	return true;
}

static bool take_name(struct search *search, const char *name)
{
	const char *const folder =
		arena_printf(&search->arena, "%s%s", prefix_of(&search->arena, name), name);

	return *name && take_folder(search, folder, name);
}

/* systemd's names hold backslashes, which are no escapes here. */
static bool take_pattern(struct search *search, const char *pattern)
{
	const char *const prefix = prefix_of(&search->arena, pattern);
	bool any = false;
	glob_t found;

	if (glob(arena_printf(&search->arena, "%s%s", prefix, pattern),
		 GLOB_NOESCAPE | GLOB_ONLYDIR, NULL, &found) != 0)
		return false;
	for (char *const *path = found.gl_pathv; *path; path++)
		any |= take_folder(search, *path, *path + strlen(prefix));
	globfree(&found);
	return any;
}

static void take_list(struct search *search, const char *text)
{
	struct span list = span_of(text), item;

	/* A name may hold a comma, or what looks like a pattern. */
	if (strchr(text, ',') && take_name(search, text))
		return;
	while (span_next(&list, ',', &item)) {
		const char *const name = arena_strndup(&search->arena, item.start, item.length);
		const bool is_pattern = strpbrk(name, "*?[");

		if (take_name(search, name) || (is_pattern && take_pattern(search, name)))
			continue;
		if (!search->unmatched)
			search->unmatched = name;
		if (!is_pattern)
			add_match(search, name);
	}
}

static void run_search(struct search *search, const char *const *lists)
{
	*search = (struct search){ .matches = POOL_OF(struct match, name) };
	for (; *lists; lists++)
		take_list(search, *lists);
	pool_free(&search->inodes);
}

/* nftw() passes nothing of the caller's on. */
static const char *sought;

static int offer_folder(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	const char *const last = path + place->base;
	const size_t length = strlen(sought);

	(void)status;
	if (kind != FTW_D || place->level == 0 || strncmp(last, sought, length) != 0 ||
	    (last[length] && last[length] != '.'))
		return 0;
	cli_hint("did you mean '%s'?", path + strlen(hierarchy()) + 1);
	return 1;
}

static void explain_unmatched(const char *name)
{
	enum { OPEN_FOLDERS = 16 };
	const char *const slash = strrchr(name, '/');

	cli_error("there is no cgroup '%s' in %s", name, hierarchy());
	sought = slash ? slash + 1 : name;
	if (!*sought || nftw(hierarchy(), offer_folder, OPEN_FOLDERS, FTW_PHYS) != 1)
		cli_hint("/proc/PID/cgroup names a process's, as in system.slice/cron.service");
}

int cgroups_add(struct opev_meter *meter, struct opev_ctx *ctx, const char *const *lists)
{
	struct search search;

	if (!hierarchy()) {
		cli_error("neither cgroup v2 nor v1's perf_event hierarchy is mounted");
		return -ENODEV;
	}
	run_search(&search, lists);

	int result = search.unmatched ? -ENOENT : 0;

	if (search.unmatched)
		explain_unmatched(search.unmatched);
	for (size_t i = 0; result == 0 && i < search.matches.count; i++) {
		const struct match *const match = search.matches.items[i];

		result = opev_meter_add_cgroup(meter, match->folder, match->name);
		if (result < 0)
			cli_print_diag(NULL, opev_ctx_error(ctx));
	}
	pool_free(&search.matches);
	arena_release(&search.arena);
	return result;
}

void cgroups_refresh(struct opev_meter *meter, struct opev_ctx *ctx, const char *const *lists)
{
	const struct opev_cgroup *cgroup;
	struct search search;

	run_search(&search, lists);
	for (size_t i = 0; (cgroup = opev_meter_cgroup(meter, i));) {
		struct match *const match =
			pool_find(&search.matches, cgroup->name, strlen(cgroup->name) + 1);

		if (cgroup->is_starved || (cgroup->is_removed && (!match || match->folder))) {
			opev_meter_drop_cgroup(meter, i);
			continue;
		}
		if (match)
			match->is_counted = true;
		i++;
	}
	for (size_t i = 0; i < search.matches.count; i++) {
		const struct match *const match = search.matches.items[i];
		const int result =
			match->folder && !match->is_counted
				? opev_meter_add_cgroup(meter, match->folder, match->name)
				: 0;

		/* It may have gone again already. */
		if (result < 0 && result != -ENOENT && is_news(opev_ctx_error(ctx)->message))
			cli_warning("%s", opev_ctx_error(ctx)->message);
	}
	for (size_t i = 0; (cgroup = opev_meter_cgroup(meter, i)); i++)
		if (cgroup->is_starved)
			doubts_warn(DOUBT("",
					  "the limit on open files leaves no counters for some new "
					  "cgroups, which have no values until others go",
					  "raise it with 'ulimit -n', or ask for fewer events"));
	pool_free(&search.matches);
	arena_release(&search.arena);
}
