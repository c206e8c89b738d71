/* SPDX-License-Identifier: MIT */
#include "tools/run/run.h"

#include "support/file.h"
#include "tools/commands.h"
#include "tools/common/json.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#define ENTRY_SYMBOL "opev_plugin_v1"
#define FIRST_TABLE_SIZE                                                                           \
	(offsetof(struct opev_plugin, adapt) + sizeof(((struct opev_plugin *)NULL)->adapt))

/* Why the table cannot be used, or NULL. */
static const char *check_table(const struct opev_plugin *table)
{
	if (!table)
		return "it does not define " ENTRY_SYMBOL
		       ", so it is for another version of opev or is no plugin";
	if (table->size < FIRST_TABLE_SIZE)
		return "the size in its " ENTRY_SYMBOL " is too small for this version of opev";
	for (size_t i = sizeof(*table); i < table->size; i++)
		if (((const char *)table)[i])
			return "it needs a later version of opev";
	if (!table->name || !table->summary || !table->programs || !table->adapt)
		return "its " ENTRY_SYMBOL " lacks a name, a summary, programs or adapt()";
	return NULL;
}

static void load_file(struct plugin **plugins, const char *file)
{
	const char *const path = realpath(file, (char[PATH_MAX]){ 0 });
	void *const handle = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
	const struct opev_plugin *const table = handle ? dlsym(handle, ENTRY_SYMBOL) : NULL;
	const char *const problem = !path     ? strerror(errno)
				    : !handle ? dlerror()
					      : check_table(table);

	if (problem)
		cli_warning("cannot use the plugin %s: %s", file, problem);
	if (problem || !table || plugins_find_name(*plugins, table->name)) {
		if (handle)
			dlclose(handle);
		return;
	}
	while (*plugins)
		plugins = &(*plugins)->next;
	*plugins = arena_alloc(&cli_arena, sizeof(**plugins));
	**plugins = (struct plugin){ .table = table, .path = text_of("%s", path) };
}

const char *plugins_folders(void)
{
	const char *const given = secure_getenv("OPEV_PLUGIN_PATH");

	return text_of("%s:" PLUGIN_FOLDER, given ? given : "");
}

const struct plugin *plugins_load(void)
{
	struct plugin *plugins = NULL;

	for (struct span rest = span_of(plugins_folders()), folder;
	     span_next(&rest, ':', &folder);) {
		const char **name =
			folder.length ? folder_list(&cli_arena, "%.*s", SPAN_ARGS(folder)) : NULL;

		/* Only the last, which is the installed one, may be missing. */
		if (folder.length &&
		    (!name || (rest.start && !file_exists("%.*s", SPAN_ARGS(folder)))))
			cli_warning("cannot read the plugins in %.*s: %s", SPAN_ARGS(folder),
				    strerror(errno));
		for (; name && *name; name++)
			if (fnmatch("*.so", *name, 0) == 0 && strcmp(*name, PRELOAD_FILE) != 0)
				load_file(&plugins, text_of("%.*s/%s", SPAN_ARGS(folder), *name));
	}
	return plugins;
}

const struct plugin *plugins_find_name(const struct plugin *plugins, const char *name)
{
	while (plugins && strcmp(plugins->table->name, name) != 0)
		plugins = plugins->next;
	return plugins;
}

const struct plugin *plugins_find_program(const struct plugin *plugins, const char *program)
{
	for (; plugins; plugins = plugins->next)
		for (const char *const *pattern = plugins->table->programs; *pattern; pattern++)
			if (fnmatch(*pattern, program, 0) == 0)
				return plugins;
	return NULL;
}

static void print_json(const struct plugin *plugin)
{
	struct json json = { .out = stdout };

	json_open_object(&json, NULL);
	json_put_string(&json, "plugin", plugin->table->name);
	json_put_string(&json, "description", plugin->table->summary);
	json_open_array(&json, "programs");
	for (const char *const *pattern = plugin->table->programs; *pattern; pattern++)
		json_put_string(&json, NULL, *pattern);
	json_close_array(&json);
	json_put_string(&json, "file", plugin->path);
	json_close_object(&json);
}

static void print_text(const struct plugin *plugin)
{
	printf("%s  [%s]\n\t%s\n\tPrograms:", plugin->table->name, plugin->path,
	       plugin->table->summary);
	for (const char *const *pattern = plugin->table->programs; *pattern; pattern++)
		printf(" %s", *pattern);
	putchar('\n');
}

int run_list_plugins(bool as_json)
{
	const struct plugin *const plugins = plugins_load();

	if (!plugins) {
		cli_error("there is no plugin in " PLUGIN_FOLDER " or $OPEV_PLUGIN_PATH");
		return EXIT_FAILURE;
	}
	for (const struct plugin *plugin = plugins; plugin; plugin = plugin->next)
		(as_json ? print_json : print_text)(plugin);
	return EXIT_SUCCESS;
}
