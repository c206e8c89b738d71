/* SPDX-License-Identifier: MIT */
#include "tools/record/recording.h"

#include "support/file.h"
#include "tools/common/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FILES = 512, MAX_BYTES = 1 << 30 };

/* -1 unless it is a regular file, and that build. */
static int open_build(const char *path, const struct build_id *wanted)
{
	struct stat status;
	const int fd = stat(path, &status) == 0 && S_ISREG(status.st_mode)
			       ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
			       : -1;

	if (fd < 0)
		return -1;

	const struct build_id id = build_id_of_elf(fd);

	if (build_id_equal(&id, wanted))
		return fd;
	close(fd);
	return -1;
}

static bool is_here(const char *path, const struct build_id *id)
{
	const int fd = open_build(path, id);

	return fd >= 0 && close(fd) == 0;
}

void contained_files_note(struct contained_files *files, const struct perfdata_mmap2 *mapping,
			  const char *name)
{
	struct build_id id = { .size = mapping->build_id.size };

	if (*name != '/' || !(mapping->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) ||
	    id.size > sizeof(id.bytes))
		return;
	memcpy(id.bytes, mapping->build_id.bytes, id.size);
	if (pool_find(&files->seen, &id, sizeof(id)))
		return;

	char *const inside = cli_format("/proc/%" PRIu32 "/root%s", mapping->pid, name);
	const bool is_ours = file_is_same(name, inside) || is_here(name, &id);
	const int fd = is_ours ? -1 : open_build(inside, &id);

	/* If this process has gone, another may map the file. */
	if (is_ours || fd >= 0)
		pool_intern(&files->seen, &id, sizeof(id));
	if (fd >= 0 && files->held.count == MAX_FILES) {
		files->left_out++;
		close(fd);
	} else if (fd >= 0) {
		LIST_ADD(&cli_arena, &files->held, (struct contained_file){ id, fd });
	}
	free(inside);
}

static int copy_file(void *user, int fd)
{
	const struct contained_file *const file = user;
	off_t done = 0;
	ssize_t size;

	while ((size = sendfile(fd, file->fd, &done, MAX_BYTES)) > 0)
		continue;
	return size == 0 ? 0 : -errno;
}

void contained_files_keep(struct contained_files *files, bool is_quiet)
{
	const char *reason = "there are more than 512, or more than 1 GiB";
	struct pool strings = { 0 };
	off_t room = MAX_BYTES;
	size_t kept = 0;

	for (size_t i = 0; i < files->held.count; i++) {
		struct contained_file *const file = &files->held.items[i];
		const char *const id = build_id_text(&strings, file->id.bytes, file->id.size);
		char *const path = id ? cache_path(CACHE_BINARIES, id) : NULL;
		struct stat status;
		int result;

		if (!path) {
			reason = "HOME is not set";
			files->left_out++;
		} else if (is_here(path, &file->id)) {
			kept++;
		} else if (fstat(file->fd, &status) != 0 || status.st_size > room) {
			files->left_out++;
		} else if ((result = cache_store(path, copy_file, file)) == 0) {
			room -= status.st_size;
			kept++;
		} else {
			reason = strerror(-result);
			files->left_out++;
		}
		free(path);
	}
	pool_free(&strings);

	char *const folder = cache_path(CACHE_BINARIES, "");

	if (kept && !is_quiet)
		cli_print(stderr, "opev: kept %zu binar%s of another mount namespace in %s\n", kept,
			  kept == 1 ? "y" : "ies", folder);
	if (files->left_out) {
		cli_warning("%zu binaries of another mount namespace could not be kept: %s",
			    files->left_out, reason);
		cli_hint("report while the container runs, or give its files to --root");
	}
	free(folder);
}

void contained_files_free(struct contained_files *files)
{
	for (size_t i = 0; i < files->held.count; i++)
		close(files->held.items[i].fd);
	pool_free(&files->seen);
}
