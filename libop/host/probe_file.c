/* SPDX-License-Identifier: MIT */
/* The files that a probe's name leads to: on the disk, and in running processes. */
#include "host/probe.h"
#include "support/doubts.h"
#include "support/file.h"
#include "support/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define DELETED " (deleted)"

struct files {
	struct arena *arena;
	const char *soname; /* or NULL */
	LIST_OF(struct probe_file) list;
};

static bool are_same(const char *left, const char *right)
{
	return left && right ? strcmp(left, right) == 0 : left == right;
}

bool probe_same(const struct probe *left, const struct probe *right)
{
	if (!left || !right)
		return left == right;
	return left->kind == right->kind && are_same(left->file, right->file) &&
	       are_same(left->provider, right->provider) && are_same(left->name, right->name) &&
	       left->offset == right->offset && left->has_offset == right->has_offset &&
	       left->on_return == right->on_return;
}

/* The links in /proc/PID lead to a process's own files, which their text does not. */
static const char *absolute_path(struct arena *arena, const char *path)
{
	char real[PATH_MAX];

	if (access(path, F_OK) < 0)
		return NULL;
	if (realpath(path, real) && file_is_same(path, real))
		return arena_strdup(arena, real);
	if (*path == '/')
		return arena_strdup(arena, path);
	return getcwd(real, sizeof(real)) ? arena_printf(arena, "%s/%s", real, path) : NULL;
}

const char *probe_name_file(struct arena *arena, const char *typed)
{
	struct program_search program = program_search(typed);

	if (strchr(typed, '/') || access(typed, F_OK) == 0)
		return absolute_path(arena, typed);
	if (strstr(typed, ".so"))
		return arena_strdup(arena, typed);
	return absolute_path(arena, program_next(&program) ? program.path : typed);
}

static void add_file(struct files *files, struct probe_file file)
{
	if (!file.path || !file.root || !file.name || stat(file.path, &file.status) < 0)
		return;
	LIST_FOR_EACH(struct probe_file, known, &files->list)
		if (known->status.st_dev == file.status.st_dev &&
		    known->status.st_ino == file.status.st_ino)
			return;
	LIST_ADD(files->arena, &files->list, file);
}

static void add_path(struct files *files, const char *path)
{
	const char *const root_end = path && patterns_match("/proc/[0-9]*/root/*", path)
					     ? strstr(path, "/root/") + strlen("/root")
					     : path;

	if (path)
		add_file(files,
			 (struct probe_file){
				 path, arena_strndup(files->arena, path, (size_t)(root_end - path)),
				 .name = root_end });
}

/* Each copy that the loader might choose: there may be one for each word size and CPU level. */
static void add_libraries(struct files *files)
{
	struct arena *const arena = files->arena, scratch = { 0 };
	const char *const own = secure_getenv("LD_LIBRARY_PATH");
	const char *const ending = arena_printf(&scratch, "/%s", files->soname);
	char *cache = NULL;
	size_t size = 0;

	for (struct span list = span_of(own ? own : ""), folder; span_next(&list, ':', &folder);) {
		const char *const path =
			arena_printf(&scratch, "%.*s/%s", SPAN_ARGS(folder), files->soname);

		add_path(files, path && folder.length ? absolute_path(arena, path) : NULL);
	}
	/* In every format of the cache, the paths are strings that follow each other. */
	file_read(&scratch, "/etc/ld.so.cache", &cache, &size);
	for (const char *text = cache; ending && text && text < cache + size;
	     text += strlen(text) + 1)
		if (are_same(strrchr(text, '/'), ending))
			add_path(files, absolute_path(arena, strchr(text, '/')));
	arena->has_failed |= scratch.has_failed;
	arena_release(&scratch);
}

static bool is_wanted(const struct files *files, const char *name, bool is_deleted)
{
	const char *const base = strrchr(name, '/') + 1;
	const size_t length = files->soname ? strlen(files->soname) : 0;

	if (length && strncmp(base, files->soname, length) == 0 && strchr(".", base[length]))
		return true;
	/* Whoever names a process's root means no other root's file. */
	LIST_FOR_EACH(struct probe_file, file, &files->list)
		if (!file->is_mapped && strcmp(file->name, name) == 0 &&
		    (is_deleted || !*file->root))
			return true;
	return false;
}

/* A process may have a file that an upgrade has since replaced, or its container's. */
static void add_mappings(struct files *files, int process)
{
	struct arena *const arena = files->arena, scratch = { 0 };
	char *rest = file_read_text(&scratch, "/proc/%d/maps", process);

	for (char *line; (line = strsep(&rest, "\n"));) {
		char *const name = strchr(line, '/'), *after;
		const uint64_t start = strtoull(line, &after, 16);

		if (!name || *after != '-')
			continue;

		const uint64_t end = strtoull(after + 1, &after, 16);
		char *const deleted = strstr(name, DELETED);

		if (deleted)
			*deleted = '\0';
		if (after[strlen(" rw")] != 'x' || !is_wanted(files, name, deleted))
			continue;
		add_file(files,
			 (struct probe_file){
				 arena_printf(arena, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
					      process, start, end),
				 arena_printf(arena, "/proc/%d/root", process),
				 arena_strdup(arena, name), .is_mapped = true });
	}
	arena->has_failed |= scratch.has_failed;
	arena_release(&scratch);
}

static int search_file(struct probe_search *search, const struct probe_file *file)
{
	const int fd = elf_file_open_path(file->path);
	const size_t before = search->sites.count;
	struct elf_file elf;
	int result;

	if (fd < 0 && fd != -ENOEXEC)
		return FAIL(search->fault, -fd, search->place, "cannot read %s: %s", file->name,
			    strerror(-fd));
	if (fd < 0 || !elf_file_open(&elf, fd))
		result = FAIL(search->fault, ENOEXEC, search->place,
			      "%s is not a program or a library", file->name);
	else if (search->probe->kind == PROBE_MARKER)
		result = probe_search_marker(search, file, &elf);
	else
		result = probe_search_function(search, file, &elf);
	if (fd >= 0)
		close(fd);
	if (result < 0)
		search->sites.count = before;
	return result;
}

int probe_search_files(struct probe_search *search, const struct ids *processes)
{
	const char *const name = search->probe->file;
	struct fault *const fault = search->fault, later;
	struct files files = { search->arena, .soname = *name == '/' ? NULL : name };
	int result = FAIL(fault, ENOENT, search->place, "cannot find %s", name);

	fault_hint(fault, "give the path of a program or a library, as ldd shows it");
	if (files.soname)
		add_libraries(&files);
	else
		add_path(&files, name);
	for (size_t i = 0; i < processes->count; i++)
		add_mappings(&files, processes->items[i]);
	for (size_t i = 0; i < files.list.count; i++) {
		const struct probe_file *const file = &files.list.items[i];

		/* If none will do, it is the first that the user had in mind. */
		search->fault = i ? &later : fault;

		const int found = search_file(search, file);

		result = i && found < 0 ? result : found;
		if (found < 0 && file->is_mapped && access(file->path, F_OK) == 0)
			doubts_add(search->arena, &search->doubts,
				   PARTIAL("other-file",
					   arena_printf(search->arena,
							"a process runs another version of the "
							"file, which has no probe: %s",
							search->fault->message),
					   NULL));
	}
	search->fault = fault;
	return search->arena->has_failed ? FAIL_NO_MEMORY(fault) : result;
}
