/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/cache.h"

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
static bool make_own_folder_for(const char *path)
{
	char *const copy = cli_format("%s", path);
	const char *const folder = dirname(copy);
	struct stat status;
	bool ok;

	if (stat(folder, &status) == 0) {
		ok = status.st_uid == geteuid() || (status.st_mode & S_ISVTX);
		errno = EPERM;
	} else {
		ok = errno == ENOENT && make_own_folder_for(folder) &&
		     (mkdir(folder, S_IRWXU) == 0 || errno == EEXIST);
	}
	free(copy);
	return ok;
}

bool cache_store(const char *path, cache_fill_fn *fill, void *user)
{
	char *const draft = cli_format("%s.XXXXXX", path);
	const int fd = make_own_folder_for(path) ? mkostemp(draft, O_CLOEXEC) : -1;
	bool ok = fd >= 0 && fill(user, fd);

	ok = fd >= 0 && close(fd) == 0 && ok && rename(draft, path) == 0;

	const int error = errno;

	if (!ok && fd >= 0)
		unlink(draft);
	free(draft);
	errno = error;
	return ok;
}
