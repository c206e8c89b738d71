/* SPDX-License-Identifier: MIT */
/* Finds and loads the plugins. */
#ifndef OPEV_TOOLS_RUN_PLUGINS_H
#define OPEV_TOOLS_RUN_PLUGINS_H

#include <opev-plugin.h>

#define PLUGIN_FOLDER PKGLIBDIR "/plugins"

struct plugin {
	const struct opev_plugin *table;
	char *path;
	struct plugin *next;
};

/* Those of $OPEV_PLUGIN_PATH and then the installed one, parted by ':'. Some may be empty. */
const char *plugins_folders(void);

/*
 * The plugins in those folders. The first of each name wins, and one that
 * cannot be used is left out with a warning.
 */
struct plugin *plugins_load(void);
void plugins_free(struct plugin *plugins);

/* Both return NULL if there is none. */
const struct plugin *plugins_find_name(const struct plugin *plugins, const char *name);
const struct plugin *plugins_find_program(const struct plugin *plugins, const char *program);

#endif
