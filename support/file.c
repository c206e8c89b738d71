/* SPDX-License-Identifier: MIT */
#include "support/file.h"

#include "support/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/mount.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_FILE_BYTES = MAX_FILE_MIB << 20, PAGE_BYTES = 4096 };

#define FORMAT_PATH(path, format)                                                                  \
	do {                                                                                       \
		va_list args;                                                                      \
		va_start(args, format);                                                            \
		vsnprintf(path, sizeof(path), format, args);                                       \
		va_end(args);                                                                      \
	} while (0)

static int read_all(struct arena *arena, int fd, char **text, size_t *length)
{
	struct stat status;
	char *buffer = NULL;
	size_t used = 0, capacity = 0;

	if (fstat(fd, &status) < 0)
		return -errno;
	if (status.st_size > MAX_FILE_BYTES)
		return -EFBIG;
	for (ssize_t got = 1; got > 0; used += (size_t)got) {
		if (used > MAX_FILE_BYTES)
			return -EFBIG;
		if (used == capacity) {
			/* A pipe has no size, nor has a file in /proc. */
			capacity = used		    ? 2 * used
				   : status.st_size ? (size_t)status.st_size + 1
						    : PAGE_BYTES;

			char *const larger = arena_alloc(arena, capacity);

			if (!larger)
				return -ENOMEM;
			buffer = buffer ? memcpy(larger, buffer, used) : larger;
		}
		got = TEMP_FAILURE_RETRY(read(fd, buffer + used, capacity - used));
		if (got < 0)
			return -errno;
	}
	*text = buffer;
	*length = used;
	return 0;
}

int file_read(struct arena *arena, const char *path, char **text, size_t *length)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return -errno;

	const int result = read_all(arena, fd, text, length);

	close(fd);
	return result;
}

char *file_read_value(struct arena *arena, const char *path_format, ...)
{
	char path[PATH_MAX], page[PAGE_BYTES];

	FORMAT_PATH(path, path_format);

	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return NULL;

	const ssize_t got = TEMP_FAILURE_RETRY(read(fd, page, sizeof(page)));

	close(fd);
	if (got < 0)
		return NULL;

	const struct span value = span_trim((struct span){ page, (size_t)got });

	return arena_strndup(arena, value.start, value.length);
}

char *file_read_text(struct arena *arena, const char *path_format, ...)
{
	char path[PATH_MAX], *text = NULL;
	size_t length;

	FORMAT_PATH(path, path_format);
	return file_read(arena, path, &text, &length) == 0 ? text : NULL;
}

long file_read_number(const char *path, long otherwise)
{
	struct arena arena = { 0 };
	const char *const text = file_read_value(&arena, "%s", path);
	char *end = NULL;
	const long number = text ? strtol(text, &end, 10) : 0;
	const bool found = end != text;

	arena_release(&arena);
	return found ? number : otherwise;
}

bool file_exists(const char *path_format, ...)
{
	char path[PATH_MAX];

	FORMAT_PATH(path, path_format);
	return access(path, F_OK) == 0;
}

bool file_is_same(const char *left, const char *right)
{
	struct stat one, other;

	return stat(left, &one) == 0 && stat(right, &other) == 0 && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* Not alphasort(): which drop-in file wins must not depend on the locale. */
static int by_bytes(const struct dirent **left, const struct dirent **right)
{
	return strcmp((*left)->d_name, (*right)->d_name);
}

const char **folder_list(struct arena *arena, const char *path_format, ...)
{
	char path[PATH_MAX];
	struct dirent **entries = NULL;

	FORMAT_PATH(path, path_format);

	const int found = scandir(path, &entries, is_visible, by_bytes);

	if (found < 0 && errno != ENOENT && errno != ENOTDIR)
		return NULL;

	const size_t count = found < 0 ? 0 : (size_t)found;
	const char **names = arena_alloc(arena, (count + 1) * sizeof(*names));

	for (size_t i = 0; i < count; i++) {
		if (names && !(names[i] = arena_strdup(arena, entries[i]->d_name)))
			names = NULL;
		free(entries[i]);
	}
	free(entries);
	return names;
}

/* Root can have a tracefs that is mounted nowhere. It lasts as long as its descriptor. */
static int own_tracefs(void)
{
	static atomic_int kept = -1;
	int old = kept;

	if (old >= 0 && file_exists("/proc/self/fd/%d/events/header_page", old))
		return old;

	const long setup =
		file_exists("/proc/self/fd") ? syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC) : -1;

	if (setup < 0)
		return -1;

	const int fd = syscall(SYS_fsconfig, setup, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0
			       ? (int)syscall(SYS_fsmount, setup, FSMOUNT_CLOEXEC, 0)
			       : -1;

	close((int)setup);
	if (fd < 0)
		return -1;
	if (file_exists("/proc/self/fd/%d/events/.", fd) &&
	    atomic_compare_exchange_strong(&kept, &old, fd))
		return fd;
	close(fd);
	return kept;
}

const char *tracefs_folder(struct arena *arena, const char *root)
{
	static const char *const mounts[] = { "tracing", "debug/tracing" };

	for (size_t i = 0; i < ARRAY_LENGTH(mounts); i++)
		if (file_exists("%s/sys/kernel/%s/events/.", root, mounts[i]))
			return arena_printf(arena, "%s/sys/kernel/%s/events", root, mounts[i]);

	const int fd = *root ? -1 : own_tracefs();

	return fd < 0 ? NULL : arena_printf(arena, "/proc/self/fd/%d/events", fd);
}
