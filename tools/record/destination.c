/* SPDX-License-Identifier: MIT */
/*
 * Recorders take turns by locking the folder, and each keeps its file locked while it writes.
 * On a file system without locks, they still never write to a file that exists.
 */
#include "tools/record/destination.h"

#include "support/clock.h"
#include "tools/common/cli.h"
#include "tools/common/lock.h"

#include <dirent.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int fail(const char *action, const char *path)
{
	const int error = errno;

	cli_error("cannot %s %s: %s", action, path, strerror(error));
	return -error;
}

static bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

/* A recorder holds the lock for a moment. Who holds it longer may be waiting for this one. */
static int lock_folder(const char *path)
{
	enum { PATIENCE_SECONDS = 2, RETRY_US = 2000 };
	const uint64_t deadline = monotonic_ns() + PATIENCE_SECONDS * NS_PER_SECOND;
	const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	while (fd >= 0 && lock_take(fd) < 0) {
		if (monotonic_ns() > deadline) {
			cli_warning("another program keeps %s locked; going on without the lock",
				    path);
			break;
		}
		usleep(RETRY_US);
	}
	return fd;
}

static bool has_file_being_written(const char *path)
{
	DIR *const folder = opendir(path);
	bool found = false;

	for (const struct dirent *entry; folder && !found && (entry = readdir(folder));)
		found = entry->d_name[0] != '.' && lock_is_held(dirfd(folder), entry->d_name);
	if (folder)
		closedir(folder);
	return found;
}

static int refuse_busy(const char *path)
{
	cli_error("another recording is being written to %s", path);
	cli_hint("use --append, or give each its own name, as with -o 'perf.%%h.%%p.data'");
	return -EBUSY;
}

static int move(struct destination *destination, const char *from, const char *to)
{
	if (rename(from, to) < 0)
		return fail("keep", arena_printf(&cli_arena, "%s as %s", from, to));
	destination->moves[destination->move_count++] = (struct move){ from, to };
	return 0;
}

/* `path` becomes `previous`, which first becomes `previous`.N if it exists. */
static int set_aside(struct destination *destination, const char *path, const char *previous)
{
	const char *older = previous;

	for (unsigned number = 1; exists(older); number++)
		older = arena_printf(&cli_arena, "%s.%u", previous, number);

	const int result = older == previous ? 0 : move(destination, previous, older);

	return result < 0 ? result : move(destination, path, previous);
}

/* Only its owner may read a profile, since it has the kernel's addresses. Prints nothing. */
static int create(struct destination *destination, const char *path)
{
	destination->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
	if (destination->fd < 0)
		return -errno;
	lock_take(destination->fd);
	destination->made_file = path;
	return 0;
}

static int make_folder(const char *path)
{
	return mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST ? 0 : fail("create", path);
}

static int make_folder_and_parents(const char *path)
{
	int result = 0;

	for (const char *slash = path; result == 0 && (slash = strchr(slash + 1, '/'));) {
		const char *const parent = arena_strndup(&cli_arena, path, (size_t)(slash - path));

		result = exists(parent) ? 0 : make_folder(parent);
	}
	return result < 0 ? result : make_folder(path);
}

static int create_in_folder(struct destination *destination, const char *folder)
{
	destination->made_folder = exists(folder) ? NULL : folder;

	const int result = make_folder(folder);

	destination->path = arena_printf(&cli_arena, "%s/perf.data", folder);
	for (unsigned number = 1; result == 0 && create(destination, destination->path) < 0;
	     number++) {
		if (errno != EEXIST)
			return fail("create", destination->path);
		destination->path = arena_printf(&cli_arena, "%s/perf.data.%u", folder, number);
	}
	return result;
}

static int open_in_session(struct destination *destination, const char *session, bool append)
{
	const char *const current = arena_printf(&cli_arena, "%s/current", session);
	const char *const previous = arena_printf(&cli_arena, "%s/previous", session);
	int result = make_folder_and_parents(session);
	const int lock = result < 0 ? -1 : lock_folder(session);

	if (result == 0 && !append && exists(current))
		result = has_file_being_written(current)
				 ? refuse_busy(current)
				 : set_aside(destination, current, previous);
	if (result == 0)
		result = create_in_folder(destination, current);
	if (lock >= 0)
		close(lock);
	return result;
}

static int open_regular_file(struct destination *destination, const char *path)
{
	const char *const previous = arena_printf(&cli_arena, "%s.old", path);
	const int lock = lock_folder(dirname(arena_strdup(&cli_arena, path)));
	struct stat status;
	int result = 0;

	if (lstat(path, &status) == 0 && S_ISREG(status.st_mode))
		result = lock_is_held(AT_FDCWD, path) ? refuse_busy(path)
						      : set_aside(destination, path, previous);
	if (result == 0 && create(destination, path) < 0)
		result = fail("create", path);
	if (lock >= 0)
		close(lock);
	return result;
}

static int open_file(struct destination *destination, const char *path)
{
	char target[PATH_MAX];
	struct stat status;

	if (stat(path, &status) < 0)
		return open_regular_file(destination, path);
	if (S_ISCHR(status.st_mode)) {
		destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return destination->fd < 0 ? fail("open", path) : 0;
	}
	if (!S_ISREG(status.st_mode)) {
		cli_error("cannot write a profile to %s: it is %s", path,
			  S_ISDIR(status.st_mode) ? "a folder" : "not a regular file");
		if (S_ISDIR(status.st_mode))
			cli_hint("a folder goes with --session-dir");
		return -EINVAL;
	}
	/* A link stays, and the file that it leads to is set aside. */
	return realpath(path, target)
		       ? open_regular_file(destination, arena_strdup(&cli_arena, target))
		       : fail("find", path);
}

int destination_open(struct destination *destination, const struct record_options *options)
{
	*destination = (struct destination){ .path = options->output_file, .fd = -1 };

	const int result = options->output_file ? open_file(destination, options->output_file)
						: open_in_session(destination, options->session_dir,
								  options->append);

	if (result < 0)
		destination_abandon(destination);
	return result;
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
	const int result = destination->fd >= 0 && close(destination->fd) < 0 ? -errno : 0;

	destination->fd = -1;
	return result;
}
