/* SPDX-License-Identifier: MIT */
/*
 * Recorders take turns by locking the folder, and each keeps its file locked while it writes.
 * On a file system without locks, they still never write to a file that exists.
 */
#include "tools/record/destination.h"

#include "support/clock.h"
#include "tools/common/cli.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const char *action, const char *path)
{
	cli_error("cannot %s %s: %s", action, path, strerror(errno));
	return false;
}

static bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

/*
 * A recorder holds the lock for a moment. Whoever holds it for longer may be waiting for
 * this one.
 */
static int lock_folder(const char *path)
{
	enum { PATIENCE_SECONDS = 2, RETRY_US = 2000 };
	const uint64_t deadline = monotonic_ns() + PATIENCE_SECONDS * NS_PER_SECOND;
	const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
		if (monotonic_ns() > deadline) {
			cli_warning("another program keeps %s locked; going on without the lock",
				    path);
			break;
		}
		usleep(RETRY_US);
	}
	return fd;
}

static void unlock_folder(int fd)
{
	if (fd >= 0)
		close(fd);
}

static bool is_being_written(int folder, const char *name)
{
	const int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	const bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

static bool has_file_being_written(const char *path)
{
	DIR *const folder = opendir(path);
	bool found = false;

	for (const struct dirent *entry; folder && !found && (entry = readdir(folder));)
		found = entry->d_name[0] != '.' && is_being_written(dirfd(folder), entry->d_name);
	if (folder)
		closedir(folder);
	return found;
}

static bool refuse_busy(const char *path)
{
	cli_error("another recording is being written to %s", path);
	cli_hint("use --append, or give each its own name, as with -o 'perf.%%h.%%p.data'");
	return false;
}

static bool move(struct destination *destination, const char *from, const char *to)
{
	if (rename(from, to) < 0) {
		cli_error("cannot keep %s as %s: %s", from, to, strerror(errno));
		return false;
	}
	destination->moves[destination->move_count++] =
		(struct move){ cli_format("%s", from), cli_format("%s", to) };
	return true;
}

/* `path` becomes `previous`, which first becomes `previous`.N if it exists. */
static bool set_aside(struct destination *destination, const char *path, const char *previous)
{
	bool moved = true;

	for (unsigned number = 1; moved && exists(previous); number++) {
		char *const older = cli_format("%s.%u", previous, number);

		if (!exists(older))
			moved = move(destination, previous, older);
		free(older);
	}
	return moved && move(destination, path, previous);
}

/* Only its owner may read a profile, since it has the kernel's addresses. */
static bool create(struct destination *destination, const char *path)
{
	destination->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (destination->fd < 0)
		return false;
	flock(destination->fd, LOCK_EX | LOCK_NB);
	destination->made_file = cli_format("%s", path);
	return true;
}

static bool make_folder(const char *path)
{
	return mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST || fail("create", path);
}

static bool make_folder_and_parents(const char *path)
{
	bool made = true;

	for (const char *slash = path; made && (slash = strchr(slash + 1, '/'));) {
		char *const parent = cli_must(strndup(path, (size_t)(slash - path)));

		made = exists(parent) || make_folder(parent);
		free(parent);
	}
	return made && make_folder(path);
}

static bool create_in_folder(struct destination *destination, const char *folder)
{
	if (!exists(folder))
		destination->made_folder = cli_format("%s", folder);
	if (!make_folder(folder))
		return false;
	destination->path = cli_format("%s/perf.data", folder);
	for (unsigned number = 1; !create(destination, destination->path); number++) {
		if (errno != EEXIST)
			return fail("create", destination->path);
		free(destination->path);
		destination->path = cli_format("%s/perf.data.%u", folder, number);
	}
	return true;
}

static bool open_in_session(struct destination *destination, const char *session, bool append)
{
	if (!make_folder_and_parents(session))
		return false;

	char *const current = cli_format("%s/current", session);
	char *const previous = cli_format("%s/previous", session);
	const int lock = lock_folder(session);
	bool opened = true;

	if (!append && exists(current))
		opened = has_file_being_written(current)
				 ? refuse_busy(current)
				 : set_aside(destination, current, previous);
	opened = opened && create_in_folder(destination, current);
	unlock_folder(lock);
	free(previous);
	free(current);
	return opened;
}

static bool open_regular_file(struct destination *destination, const char *path)
{
	char *const previous = cli_format("%s.old", path);
	char *const copy = cli_format("%s", path);
	const int lock = lock_folder(dirname(copy));
	struct stat status;
	bool opened = true;

	if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
		opened = is_being_written(AT_FDCWD, path) ? refuse_busy(path)
							  : set_aside(destination, path, previous);
	opened = opened && (create(destination, path) || fail("create", path));
	unlock_folder(lock);
	free(copy);
	free(previous);
	return opened;
}

static bool open_file(struct destination *destination, const char *path)
{
	struct stat status;

	destination->path = cli_format("%s", path);
	if (stat(path, &status) < 0)
		return open_regular_file(destination, path);
	if (S_ISCHR(status.st_mode)) {
		destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return destination->fd >= 0 || fail("open", path);
	}
	if (!S_ISREG(status.st_mode)) {
		cli_error("cannot write a profile to %s: it is %s", path,
			  S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
		if (S_ISDIR(status.st_mode))
			cli_hint("a folder goes with --session-dir");
		return false;
	}

	/* A link stays, and the file that it leads to is set aside. */
	char *const target = realpath(path, NULL);
	const bool opened = target ? open_regular_file(destination, target) : fail("find", path);

	free(target);
	return opened;
}

bool destination_open(struct destination *destination, const struct record_options *options)
{
	*destination = (struct destination){ .fd = -1 };

	const bool opened =
		options->output_file
			? open_file(destination, options->output_file)
			: open_in_session(destination, options->session_dir, options->append);

	if (!opened)
		destination_abandon(destination);
	return opened;
}

void destination_abandon(struct destination *destination)
{
	destination_close(destination);
	if (destination->made_file)
		unlink(destination->made_file);
	if (destination->made_folder)
		rmdir(destination->made_folder);
	for (size_t i = destination->move_count; i-- > 0;) {
		const struct move *const done = &destination->moves[i];

		if (exists(done->from) || rename(done->to, done->from) < 0) {
			cli_warning("what was %s is now %s", done->from, done->to);
			break;
		}
	}
}

int destination_close(struct destination *destination)
{
	const int error = destination->fd >= 0 && close(destination->fd) < 0 ? errno : 0;

	destination->fd = -1;
	return error;
}

void destination_free(struct destination *destination)
{
	for (size_t i = 0; i < destination->move_count; i++) {
		free(destination->moves[i].from);
		free(destination->moves[i].to);
	}
	free(destination->made_folder);
	free(destination->made_file);
	free(destination->path);
}
