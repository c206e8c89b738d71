/* SPDX-License-Identifier: MIT */
#include "tools/count/results_file.h"

#include "tools/cli.h"
#include "tools/workload/standard_fds.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(int fd, const struct stat *named)
{
	struct stat opened;

	return fstat(fd, &opened) == 0 && opened.st_dev == named->st_dev &&
	       opened.st_ino == named->st_ino;
}

/* Opening /dev/stderr anew would empty a log behind it, and write over the command's lines. */
static int standard_fd_for(const char *name)
{
	struct stat named;

	if (stat(name, &named) < 0)
		return -1;
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (is_same_file(fd, &named) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
			return fd;
	return -1;
}

static void open_by_name(struct results_file *file)
{
	enum { FLAGS = O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC };
	struct stat status;

	file->fd = open(file->name, FLAGS | O_EXCL, DEFFILEMODE);
	file->is_unused = file->fd >= 0;
	if (file->fd < 0 && errno == EEXIST)
		file->fd = open(file->name, FLAGS, DEFFILEMODE);
	file->is_own = file->fd >= 0 && fstat(file->fd, &status) == 0 && S_ISREG(status.st_mode);
}

/* A file system without locks is no obstacle. */
static bool is_taken(const struct results_file *file)
{
	struct stat named;

	if (flock(file->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return true;
	/* The count that held it a moment ago may have removed or replaced it. */
	return stat(file->name, &named) < 0 || !is_same_file(file->fd, &named);
}

bool results_file_open(struct results_file *file, const char *name)
{
	*file = (struct results_file){ .name = name, .fd = STDOUT_FILENO };
	if (!name)
		return true;
	standard_fds_reserve();

	const int standard = standard_fd_for(name);

	if (standard >= 0)
		file->fd = fcntl(standard, F_DUPFD_CLOEXEC, 0);
	else
		open_by_name(file);
	if (file->fd < 0) {
		cli_error("cannot write to %s: %s", name, strerror(errno));
		return false;
	}
	if (file->is_own && is_taken(file)) {
		cli_error("another count or recording is being written to %s", name);
		cli_hint("give each its own name, as with -f 'counts.%%h.%%p'");
		close(file->fd);
		return false;
	}
	return true;
}

int results_file_empty(struct results_file *file)
{
	const bool is_stale = file->is_own && !file->is_unused;

	file->is_unused = false;
	return is_stale && ftruncate(file->fd, 0) < 0 ? errno : 0;
}

int results_file_close(struct results_file *file)
{
	if (file->is_unused)
		unlink(file->name);
	return file->name && close(file->fd) < 0 ? errno : 0;
}
