/* SPDX-License-Identifier: MIT */
#include "tools/common/cache.h"

#include "support/clock.h"
#include "support/file.h"
#include "support/text.h"
#include "tools/common/cli.h"
#include "tools/common/sorted.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

char *cache_path(const char *kind, const char *build_id)
{
	const char *const chosen = getenv("XDG_CACHE_HOME"), *const home = getenv("HOME");

	if (chosen && *chosen == '/')
		return cli_format("%s/opev/%s/%s", chosen, kind, build_id);
	return home && *home == '/' ? cli_format("%s/.cache/opev/%s/%s", home, kind, build_id)
				    : NULL;
}

/* Under sudo, root must leave nothing in a home whose owner could then not remove it. */
static int make_own_folder_for(const char *path)
{
	char *const copy = cli_format("%s", path);
	const char *const folder = dirname(copy);
	struct stat status;
	int result;

	if (stat(folder, &status) == 0)
		result = status.st_uid == geteuid() || (status.st_mode & S_ISVTX) ? 0 : -EPERM;
	else if ((result = errno == ENOENT ? make_own_folder_for(folder) : -errno) == 0)
		result = mkdir(folder, S_IRWXU) == 0 || errno == EEXIST ? 0 : -errno;
	free(copy);
	return result;
}

int cache_store(const char *path, cache_fill_fn *fill, void *user)
{
	int result = make_own_folder_for(path);

	if (result < 0)
		return result;

	char *const draft = cli_format("%s.XXXXXX", path);
	const int fd = mkostemp(draft, O_CLOEXEC);

	result = fd < 0 ? -errno : fill(user, fd);
	if (fd >= 0 && (close(fd) < 0 || (result == 0 && rename(draft, path) < 0)))
		result = -errno;
	if (fd >= 0 && result < 0)
		unlink(draft);
	free(draft);
	return result;
}

int cache_limit(uint64_t *bytes)
{
	enum { USUAL_MIB = 2048 };
	const char *const given = getenv("OPEV_CACHE_MIB");
	uint64_t mib = USUAL_MIB;

	if (given && *given && (!parse_number(span_of(given), 10, &mib) || mib > UINT32_MAX)) {
		cli_error("OPEV_CACHE_MIB must be a number of MiB, not '%s'", given);
		return -EINVAL;
	}
	*bytes = mib << 20;
	return 0;
}

/* A copy keeps its binary's time of modification, so its age is that of its inode's last change. */
bool cache_renew_binary(const char *build_id)
{
	static const struct timespec times[] = { { .tv_nsec = UTIME_NOW },
						 { .tv_nsec = UTIME_OMIT } };
	char *const path = cache_path(CACHE_BINARIES, build_id);
	const bool is_kept = path && utimensat(AT_FDCWD, path, times, 0) == 0;

	free(path);
	return is_kept;
}

struct kept {
	uint64_t time, size;
	const char *path;
};

static void drop_oldest(const char *folder, uint64_t room)
{
	struct arena arena = { 0 };
	LIST_OF(struct kept) files = { 0 };
	uint64_t used = 0;
	struct stat status;

	for (const char **name = folder_list(&arena, "%s", folder); name && *name; name++) {
		const char *const path = arena_printf(&arena, "%s%s", folder, *name);

		if (lstat(path, &status) != 0 || status.st_uid != geteuid())
			continue;
		LIST_ADD(&arena, &files,
			 (struct kept){ (uint64_t)status.st_ctim.tv_sec * NS_PER_SECOND +
						(uint64_t)status.st_ctim.tv_nsec,
					(uint64_t)status.st_size, path });
		used += (uint64_t)status.st_size;
	}
	if (files.count)
		qsort(files.items, files.count, sizeof(*files.items), compare_starts);
	for (size_t i = 0; i < files.count && used > room; i++)
		if (unlink(files.items[i].path) == 0)
			used -= files.items[i].size;
	arena_release(&arena);
}

static int copy_binary(void *user, int fd)
{
	const int original = *(const int *)user;
	struct stat status;
	off_t done = 0;
	ssize_t size = 0;

	/* Some file systems can share the blocks. */
	if (ioctl(fd, FICLONE, original) != 0)
		while ((size = sendfile(fd, original, &done, INT32_MAX)) > 0)
			continue;
	if (size < 0 || fstat(original, &status) != 0)
		return -errno;
	return futimens(fd, (struct timespec[]){ status.st_atim, status.st_mtim }) == 0 ? 0
											: -errno;
}

int cache_keep_binary(int fd, const char *build_id, uint64_t limit)
{
	struct stat status;

	if (fstat(fd, &status) != 0 || (uint64_t)status.st_size > limit)
		return -EFBIG;

	char *const folder = cache_path(CACHE_BINARIES, ""), *const path = cache_path(
								     CACHE_BINARIES, build_id);
	int result = path ? make_own_folder_for(path) : -ENOENT;

	if (result == 0) {
		drop_oldest(folder, limit - (uint64_t)status.st_size);
		result = cache_store(path, copy_binary, &fd);
	}
	free(folder);
	free(path);
	return result;
}
