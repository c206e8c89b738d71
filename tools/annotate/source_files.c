/* SPDX-License-Identifier: MIT */
/* Finds and reads the source files that a program's debug information names. */
#include "tools/annotate/annotate.h"

#include "support/file.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A pattern may stand for the whole path, or for what follows any slash in it. */
static bool is_listed(const struct words *patterns, const char *name)
{
	for (size_t i = 0; i < patterns->count; i++)
		for (const char *rest = name; *rest; rest++)
			if ((rest == name || rest[-1] == '/') &&
			    fnmatch(patterns->items[i], rest, 0) == 0)
				return true;
	return false;
}

bool source_files_allow(const struct source_files *files, const char *name)
{
	return (!files->included.count || is_listed(&files->included, name)) &&
	       !is_listed(&files->excluded, name);
}

/* Debug information may name any path, and opening a device or a pipe has effects. */
static bool try_path(struct source_files *files, struct source_file *file, const char *folder,
		     const char *name)
{
	char *const path = cli_format("%s%s%s", folder, *folder ? "/" : "", name);
	char *const real = realpath(path, NULL);
	struct stat status;

	if (real && stat(real, &status) == 0 && S_ISREG(status.st_mode)) {
		file->path = arena_strdup(&files->texts, real);
		file->modified = status.st_mtim;
	}
	free(real);
	free(path);
	return file->path;
}

static bool search(struct source_files *files, struct source_file *file, const char *name)
{
	for (size_t i = 0; i < files->search_folders.count; i++)
		if (try_path(files, file, files->search_folders.items[i], name))
			return true;
	return false;
}

/* NULL if `name` is not below `folder`. */
static const char *below(const char *folder, const char *name)
{
	size_t length = strlen(folder);

	while (length && folder[length - 1] == '/')
		length--;
	return strncmp(folder, name, length) == 0 && name[length] == '/' ? name + length + 1 : NULL;
}

/* What the user has pointed to comes before what is at the recorded path now. */
static bool find(struct source_files *files, struct source_file *file)
{
	for (size_t i = 0; i < files->base_folders.count; i++) {
		const char *const rest = below(files->base_folders.items[i], file->name);

		if (rest && search(files, file, rest))
			return true;
	}
	if (search(files, file, file->name) ||
	    (files->root && try_path(files, file, files->root, file->name)) ||
	    try_path(files, file, "", file->name))
		return true;
	for (const char *rest = file->name; (rest = strchr(rest, '/'));)
		if (search(files, file, ++rest))
			return true;
	return false;
}

static void split_lines(struct arena *arena, struct source_file *file, char *text, const char *end)
{
	text += skip_byte_order_mark((struct span){ text, (size_t)(end - text) }).start - text;
	while (text < end) {
		LIST_ADD(arena, &file->lines, text);
		while (text < end && *text != '\n' && *text != '\r')
			text++;

		const size_t line_end = text[0] == '\r' && text[1] == '\n' ? 2 : 1;

		*text = '\0';
		text += line_end;
	}
}

static void load(struct source_files *files, struct source_file *file)
{
	char *text;
	size_t length;

	if (!find(files, file)) {
		cli_warning("%s is not found, so only the numbers of its lines are shown",
			    file->name);
		cli_hint("give the folder that has it to --search-dirs");
		return;
	}

	const int result = file_read(&files->texts, file->path, &text, &length);

	if (result == 0) {
		split_lines(&files->texts, file, text, text + length);
		return;
	}
	if (result == -EFBIG)
		cli_warning("%s: a source file may have at most %d MiB", file->path, MAX_FILE_MIB);
	else
		cli_warning("cannot read %s: %s", file->path, strerror(-result));
	file->path = NULL;
}

const struct source_file *source_files_get(struct source_files *files, const char *name,
					   const struct image *image)
{
	struct source_file *const file = pool_intern(&files->all, &name, sizeof(name));
	struct stat program;

	if (!file->was_sought)
		load(files, file);
	file->was_sought = true;
	if (file->path && !file->doubt && image->file && stat(image->file, &program) == 0 &&
	    is_later(file->modified, program.st_mtim)) {
		file->doubt = arena_printf(&files->texts,
					   "%s is newer than %s, so its lines may have moved",
					   file->path, image->file);
		cli_warning("%s", file->doubt);
	}
	return file;
}
