/* SPDX-License-Identifier: MIT */
#include "plugins/oprofile/overlay.h"

#include "plugins/common/messages.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In a session folder. It holds a folder for each code, with that event's two files. */
#define SAVED_FOLDER "opev"

static const char *const files[] = { "events", "unit_masks" };

struct names {
	struct dirent **items;
	int count;
};

/* What goes into a pair of files, in this order. OProfile takes the first event of a name. */
struct content {
	const struct entry *entries;
	const char *saved_root;
	struct names saved;
	const char *stock_folder;
};

static int fail(struct opev_launch *launch, const char *action, const char *path)
{
	return say(launch, OPEV_ERROR, "cannot %s %s: %s", action, path, strerror(errno));
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static struct names list_names(const char *folder)
{
	struct names names = { 0 };

	names.count = scandir(folder, &names.items, is_visible, alphasort);
	return names;
}

static void free_names(struct names *names)
{
	for (int i = 0; i < names->count; i++)
		free(names->items[i]);
	free(names->items);
}

static int make_folder(struct opev_launch *launch, const char *path)
{
	return mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST ? 0 : fail(launch, "make", path);
}

static int write_file(struct stock *stock, const char *folder, const char *file,
		      const struct content *content)
{
	const char *const path = stock->launch->format(stock->launch, "%s/%s", folder, file);
	FILE *const out = fopen(path, "we");
	int result = 0;

	if (!out)
		return fail(stock->launch, "write", path);
	for (const struct entry *entry = content->entries; entry; entry = entry->next)
		entry_write(entry, file, out);
	for (int i = 0; result == 0 && i < content->saved.count; i++)
		result = stock_copy(stock, content->saved_root, content->saved.items[i]->d_name,
				    file, out);
	/* Copied, since an include would lead back into the overlay's other folders. */
	if (result == 0 && content->stock_folder)
		result = stock_copy(stock, stock->tree, content->stock_folder, file, out);

	const bool lost_output = ferror(out);

	return fclose(out) != 0 || lost_output ? fail(stock->launch, "write", path) : result;
}

static int write_folder(struct stock *stock, const char *folder, const struct content *content)
{
	int result = make_folder(stock->launch, folder);

	for (size_t i = 0; result == 0 && i < ARRAY_LENGTH(files); i++)
		result = write_file(stock, folder, files[i], content);
	return result;
}

/* Links to whatever the stock tree has in `folder` that the overlay does not. */
static int link_the_rest(struct stock *stock, const char *root, const char *folder)
{
	struct opev_launch *const launch = stock->launch;
	const char *const source = launch->format(launch, "%s/%s", stock->tree, folder);
	struct names names = list_names(source);
	int result = names.count < 0 ? fail(launch, "read", source) : 0;

	for (int i = 0; result == 0 && i < names.count; i++) {
		const char *const name = names.items[i]->d_name;
		const char *const link = launch->format(launch, "%s/%s/%s", root, folder, name);

		if (symlink(launch->format(launch, "%s/%s", source, name), link) < 0 &&
		    errno != EEXIST)
			result = fail(launch, "make", link);
	}
	free_names(&names);
	return result;
}

static const char *parent_of(struct opev_launch *launch, const char *folder)
{
	return launch->format(launch, "%.*s", (int)(basename(folder) - folder), folder);
}

static int make_overlay(struct stock *stock, struct content content)
{
	struct opev_launch *const launch = stock->launch;
	const char *const root = launch->temp_dir(launch);

	if (!root)
		return -1;
	/* Every write comes before the first link, so that none can reach the stock tree. */
	for (size_t i = 0; i < stock->folder_count; i++) {
		const char *const folder = launch->format(launch, "%s/%s", root, stock->folders[i]);

		content.stock_folder = stock->folders[i];
		if (make_folder(launch, parent_of(launch, folder)) < 0 ||
		    write_folder(stock, folder, &content) < 0)
			return -1;
	}
	for (size_t i = 0; i < stock->folder_count; i++)
		if (link_the_rest(stock, root, stock->folders[i]) < 0 ||
		    link_the_rest(stock, root, parent_of(launch, stock->folders[i])) < 0)
			return -1;
	launch->set_env(launch, "OPROFILE_EVENTS_DIR", root);
	return link_the_rest(stock, root, "");
}

int overlay_entries(struct stock *stock, const struct entry *entries)
{
	return entries ? make_overlay(stock, (struct content){ .entries = entries }) : 0;
}

int overlay_save(struct stock *stock, const struct entry *entries, const char *session)
{
	struct opev_launch *const launch = stock->launch;
	const char *const root = launch->format(launch, "%s/" SAVED_FOLDER, session);

	if (make_folder(launch, session) < 0 || make_folder(launch, root) < 0)
		return -1;
	for (const struct entry *entry = entries; entry; entry = entry->next) {
		struct entry alone = *entry;

		alone.next = NULL;
		if (write_folder(stock, launch->format(launch, "%s/%" PRIx64, root, entry->code),
				 &(struct content){ .entries = &alone }) < 0)
			return -1;
	}
	return 0;
}

int overlay_session(struct stock *stock, const char *session)
{
	struct opev_launch *const launch = stock->launch;
	const char *const root = launch->format(launch, "%s/" SAVED_FOLDER, session);
	struct content content = { .saved_root = root, .saved = list_names(root) };
	int result = 0;

	if (content.saved.count < 0 && errno != ENOENT)
		result = fail(launch, "read", root);
	if (content.saved.count > 0)
		result = make_overlay(stock, content);
	free_names(&content.saved);
	return result;
}
