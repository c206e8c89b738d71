/* SPDX-License-Identifier: MIT */
#include "tools/common/cache.h"

#include "tools/common/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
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
