/* SPDX-License-Identifier: MIT */
#include "plugins/oprofile/oprofile.h"

#include "support/file.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a session folder. It holds a folder for each code, with that event's two files. */
#define SAVED_FOLDER "opev"

static const char *const files[] = { "events", "unit_masks" };

/* What goes into a pair of files, in this order. OProfile takes the first event of a name. */
struct content {
	const struct entry *entries;
	const char *saved_root, *const *saved;
	const char *stock_root, *stock_folder;
};

static int make_folder(const char *path)
{
	return mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST ? 0 : say_cannot("make", path);
}

static int write_file(const char *folder, const char *file, const struct content *content)
{
	const char *const path = text_of("%s/%s", folder, file);
	FILE *const out = fopen(path, "we");
	int result = 0;

	if (!out)
		return say_cannot("write", path);
	for (const struct entry *entry = content->entries; entry; entry = entry->next)
		entry_write(entry, file, out);
	for (const char *const *name = content->saved; result == 0 && name && *name; name++)
		result = stock_copy(content->saved_root, *name, file, out);
	/* Copied, since an include would lead back into the overlay's other folders. */
	if (result == 0 && content->stock_folder)
		result = stock_copy(content->stock_root, content->stock_folder, file, out);

	const bool lost_output = ferror(out);

	return fclose(out) != 0 || lost_output ? say_cannot("write", path) : result;
}

static int write_folder(const char *folder, const struct content *content)
{
	int result = make_folder(folder);

	for (size_t i = 0; result == 0 && i < ARRAY_LENGTH(files); i++)
		result = write_file(folder, files[i], content);
	return result;
}

/* Links to whatever the stock tree has in `folder` that the overlay does not. */
static int link_the_rest(struct stock *stock, const char *root, const char *folder)
{
	const char *const source = text_of("%s/%s", stock->tree, folder);
	const char **name = folder_list(&plugin_arena, "%s", source);

	if (!name)
		return say_cannot("read", source);
	for (; *name; name++) {
		const char *const link = text_of("%s/%s/%s", root, folder, *name);

		if (symlink(text_of("%s/%s", source, *name), link) < 0 && errno != EEXIST)
			return say_cannot("make", link);
	}
	return 0;
}

static const char *parent_of(const char *folder)
{
	return text_of("%.*s", (int)(basename(folder) - folder), folder);
}

static int make_overlay(struct stock *stock, struct content content)
{
	const char *const root = launch->temp_dir(launch);

	if (!root)
		return -EINVAL;
	content.stock_root = stock->tree;
	/* Every write comes before the first link, so that none can reach the stock tree. */
	for (size_t i = 0; i < stock->folder_count; i++) {
		const char *const folder = text_of("%s/%s", root, stock->folders[i]);

		content.stock_folder = stock->folders[i];
		if (make_folder(parent_of(folder)) < 0 || write_folder(folder, &content) < 0)
			return -EINVAL;
	}
	for (size_t i = 0; i < stock->folder_count; i++)
		if (link_the_rest(stock, root, stock->folders[i]) < 0 ||
		    link_the_rest(stock, root, parent_of(stock->folders[i])) < 0)
			return -EINVAL;
	launch->set_env(launch, "OPROFILE_EVENTS_DIR", root);
	return link_the_rest(stock, root, "");
}

int overlay_entries(struct stock *stock, const struct entry *entries)
{
	return entries ? make_overlay(stock, (struct content){ .entries = entries }) : 0;
}

int overlay_save(const struct entry *entries, const char *session)
{
	const char *const root = text_of("%s/" SAVED_FOLDER, session);

	if (make_folder(session) < 0 || make_folder(root) < 0)
		return -EINVAL;
	for (const struct entry *entry = entries; entry; entry = entry->next) {
		struct entry alone = *entry;

		alone.next = NULL;
		if (write_folder(text_of("%s/%" PRIx64, root, entry->code),
				 &(struct content){ .entries = &alone }) < 0)
			return -EINVAL;
	}
	return 0;
}

int overlay_session(struct stock *stock, const char *session)
{
	const char *const root = text_of("%s/" SAVED_FOLDER, session);
	const struct content content = { .saved_root = root,
					 .saved = folder_list(&plugin_arena, "%s", root) };

	if (!content.saved)
		return say_cannot("read", root);
	return *content.saved ? make_overlay(stock, content) : 0;
}
