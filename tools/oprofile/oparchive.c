/* SPDX-License-Identifier: MIT */
/* oparchive: a session and all that names its samples, laid out as a root for archive:DIR. */
#include "support/file.h"
#include "tools/oprofile/opreport.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct {
	char *folder;
	int lists;
} given;

static const struct poptOption table[] = {
	TEXT("output-directory", 'o', folder, "DIR", "make the archive in DIR"),
	FLAG("list-files", 'l', lists, "only list the files that it would hold"),
	INCLUDE(options_for_input, "Input:"),
	INCLUDE(options_for_selecting, "Selecting:"),
	INCLUDE(options_for_symbols, "Symbols:"),
	CLI_COMMON_OPTIONS
};

struct copy {
	const char *from;
	const char *to; /* below the archive */
};

#define FORMAT(...) arena_printf(&cli_arena, __VA_ARGS__)

/* Returns false if the place is taken. */
static bool add_copy(struct pool *copies, struct pool *strings, const char *from, const char *to)
{
	const char *const kept = pool_string(strings, to);
	struct copy *const copy = pool_intern(copies, &kept, sizeof(kept));
	const bool is_free = !copy->from;

	if (is_free)
		copy->from = from;
	return is_free;
}

static void add_kernel(struct pool *copies, struct locator *locator, const struct image *image)
{
	const char *const name = image->key.path;
	const char *const files[] = { OPROFILE_KERNEL_IMAGE, "/proc/modules", "/sys/kernel/notes",
				      image->key.kind == IMAGE_MODULE
					      ? FORMAT("/sys/module/%.*s/notes/.note.gnu.build-id",
						       (int)strlen(name) - 2, name + 1)
					      : OPROFILE_KERNEL_IMAGE };

	for (size_t i = 0; i < ARRAY_LENGTH(files); i++)
		if (file_exists("%s%s", locator->kernel.root, files[i]))
			add_copy(copies, locator->strings,
				 FORMAT("%s%s", locator->kernel.root, files[i]), files[i]);
}

static void add_image(struct pool *copies, struct locator *locator, const struct image *image)
{
	const struct located found = locate(locator, image, true);
	const char *const id = image->key.build_id, *const path = image->key.path;
	const char *const by_id =
		id ? FORMAT("/usr/lib/debug/.build-id/%.2s/%s", id, id + 2) : NULL;
	/* A profile may name any path, and none may lead out of the archive. */
	const bool is_plain = *path == '/' && !strstr(path, "/../") &&
			      !patterns_match(ARCHIVE_SESSIONS "/*", path);

	if (image->key.kind == IMAGE_KERNEL || image->key.kind == IMAGE_MODULE) {
		if (!found.reason)
			add_kernel(copies, locator, image);
		if (found.binary && by_id)
			add_copy(copies, locator->strings, binary_path(found.binary),
				 FORMAT("%s.debug", by_id));
	} else if (found.binary && image->key.kind == IMAGE_FILE) {
		const char *const file = binary_path(found.binary);
		const char *const debug = binary_debug_file(found.binary);

		/* A second build of one path is found by its id. */
		if (!(is_plain && add_copy(copies, locator->strings, file, path)) && by_id)
			add_copy(copies, locator->strings, file, by_id);
		if (debug && (by_id || is_plain))
			add_copy(copies, locator->strings, debug,
				 by_id ? FORMAT("%s.debug", by_id)
				       : FORMAT("%.*s.debug/%s", (int)(text_base_name(path) - path),
						path, text_base_name(debug)));
	}
	binary_close(found.binary);
}

static void add_images(struct pool *copies, struct profile *profile,
		       const struct view_options *options)
{
	struct locator locator = locator_new(&options->symbols.search, &profile->strings);

	POOL_FOR_EACH(struct stack, stack, &profile->stacks)
		for (size_t i = 0; i < stack->depth; i++) {
			struct image *const image = stack->frames[i]->key.image;

			if (!image->waiting && (!options->excludes_dependent ||
						image->key.path == application_of(stack->labels))) {
				image->waiting = image;
				add_image(copies, &locator, image);
			}
		}
	locator_free(&locator);
}

static int add_session(struct pool *copies, struct profile *profile,
		       const struct read_options *read, const char *name)
{
	const char *const folder =
		FORMAT("%s/%s", read->session_dir ? read->session_dir : PERFDATA_SESSION_DIR, name);
	const char *const kept = FORMAT(ARCHIVE_SESSIONS "/%s", text_base_name(name));

	/* Runs that were left there would be added to these. */
	if (!given.lists && file_exists("%s%s", given.folder, kept)) {
		cli_error("%s%s exists already; remove it, or name another folder", given.folder,
			  kept);
		return -EEXIST;
	}
	for (const char **run = folder_list(&cli_arena, "%s", folder); run && *run; run++)
		if (patterns_match("perf.data,perf.data.[0-9]*", *run))
			add_copy(copies, &profile->strings, FORMAT("%s/%s", folder, *run),
				 FORMAT("%s/%s", kept, *run));
	return 0;
}

/* Only its owner may read a copy: samples and the kernel's addresses are private. */
static int copy_file(const char *from, char *to)
{
	static char buffer[1 << 16];
	const int in = make_parents(to) < 0 ? -1 : open(from, O_RDONLY | O_CLOEXEC);

	if (in >= 0 && file_is_same(from, to))
		return close(in);
	if (in >= 0)
		unlink(to);

	const int out = in < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *const file = out < 0 ? NULL : fdopen(out, "w");
	ssize_t size = -1;

	while (file && (size = read(in, buffer, sizeof(buffer))) > 0 &&
	       fwrite(buffer, (size_t)size, 1, file) == 1)
		continue;

	const bool is_whole = (!file || fclose(file) == 0) && size == 0;

	if (!is_whole)
		cli_error("cannot copy %s to %s: %s", from, to, strerror(errno));
	if (in >= 0)
		close(in);
	return is_whole ? 0 : -EIO;
}

static int archive(struct profile *profile, const struct view_options *options)
{
	const struct words *const sessions = &options->read.sessions;
	struct pool copies = POOL_OF(struct copy, to);
	int result = profile_read(profile, &options->read, &options->symbols.search);

	for (size_t i = 0; result == 0 && (i < sessions->count || i == 0); i++)
		result = add_session(&copies, profile, &options->read,
				     sessions->count ? sessions->items[i] : "current");
	if (result == 0)
		add_images(&copies, profile, options);
	/* The sessions come last, so that an archive that has one is whole. */
	for (size_t i = copies.count; result == 0 && i-- > 0;) {
		const struct copy *const copy = copies.items[i];

		if (given.lists)
			cli_print(stdout, "%s\n", copy->from);
		else
			result = copy_file(copy->from, FORMAT("%s%s", given.folder, copy->to));
	}
	pool_free(&copies);
	return result;
}

int oparchive_main(int argc, const char **argv)
{
	const char *const *const operands =
		cli_parse(argc, argv, table, "-o DIR [OPTION...] [TAG:LIST]...", 0);
	struct view_options options = { .read.wants_chains = true };
	struct profile profile = profile_new();
	int status = options_take(&options, operands);

	if (status == 0 && !given.lists && !(given.folder && *given.folder))
		status = cli_usage_error("name the archive's folder with -o");
	if (status == 0 && options.read.inputs.count)
		status = cli_usage_error("an archive holds sessions, and %s is a single file",
					 options.read.inputs.items[0]);
	if (status == 0 && archive(&profile, &options) < 0)
		status = EXIT_FAILURE;
	profile_free(&profile);
	arena_release(&options.arena);
	return status;
}
