/* SPDX-License-Identifier: MIT */
#include "tools/count/results_file.h"

#include "tools/common/cli.h"
#include "tools/common/standard_fds.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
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

/* Beside the file, under a name that no collector reads. Returns its descriptor, or -1. */
static int make_successor(const struct results_file *file, char **path)
{
	const char *const last = strrchr(file->path, '/') + 1;

	*path = cli_format("%.*s.opev-XXXXXX", (int)(last - file->path), file->path);
	return mkostemp(*path, O_CLOEXEC);
}

bool results_file_prepare_to_replace(struct results_file *file)
{
	char resolved[PATH_MAX], *trial = NULL;

	if (realpath(file->name, resolved))
		file->path = arena_strdup(&cli_arena, resolved);

	const int fd = file->path ? make_successor(file, &trial) : -1;

	if (fd < 0) {
		cli_error("cannot make a file beside %s, to replace it with: %s", file->name,
			  strerror(errno));
	} else {
		unlink(trial);
		close(fd);
	}
	free(trial);
	if (file->is_unused)
		unlink(file->name);
	file->is_unused = false;
	return fd >= 0;
}

/* Until its first report, a count that made the file has none to hold. */
static bool has_another_writer(const struct results_file *file)
{
	const int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	const bool found = fd >= 0 && fstat(fd, &status) == 0 && !is_same_file(file->fd, &status) &&
			   flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return found;
}

static bool write_like(int fd, int model, const char *text, size_t length)
{
	struct stat status;

	if (fstat(model, &status) < 0 || fchmod(fd, status.st_mode & ACCESSPERMS) < 0)
		return false;
	/* Only root may give a file away; anyone else's stays their own. */
	if (fchown(fd, status.st_uid, status.st_gid) < 0 && errno != EPERM && errno != EINVAL)
		return false;
	for (ssize_t written; length > 0; text += written, length -= (size_t)written)
		if ((written = write(fd, text, length)) < 0)
			return false;
	flock(fd, LOCK_EX | LOCK_NB);
	return true;
}

int results_file_replace(struct results_file *file, const char *text, size_t length)
{
	if (has_another_writer(file))
		return EBUSY;

	char *path;
	const int fd = make_successor(file, &path);
	const bool replaced =
		fd >= 0 && write_like(fd, file->fd, text, length) && rename(path, file->path) == 0;
	const int error = replaced ? 0 : errno;

	if (replaced) {
		close(file->fd);
		file->fd = fd;
	} else if (fd >= 0) {
		unlink(path);
		close(fd);
	}
	free(path);
	return error;
}
