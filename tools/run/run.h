/* SPDX-License-Identifier: MIT */
/*
 * The parts of `opev run`. It makes one launch, whose memory lasts until exit. A function that
 * fails has printed why.
 */
#ifndef OPEV_TOOLS_RUN_RUN_H
#define OPEV_TOOLS_RUN_RUN_H

#include "support/swap.h"
#include "support/text.h"
#include "tools/common/cli.h"

#include <opev-plugin.h>

#define text_of(...) arena_printf(&cli_arena, __VA_ARGS__)

/* ---- launch.c: opev's side of the plugin interface, which collects a plugin's edits ---- */

struct strings {
	char **items;
	size_t count;
};

struct argument {
	struct strings inserted; /* what goes before it */
	char *text;		 /* NULL if dropped */
};

/* Each has the tally of its index. */
struct stand_in {
	const char *name; /* NULL if a plugin chose it */
	const char *spec;
	unsigned modes; /* the event's enum opev_mode bits; 0 if the program chooses */
};

struct swap {
	uint64_t words[SWAP_WORDS];
};

struct launch {
	struct opev_launch shared; /* first, so that the plugin's pointer leads back here */
	struct argument *arguments;
	struct strings variables; /* NAME=VALUE */
	struct strings formatted; /* what format() has lent */
	const char *temp_dir;	  /* NULL if the plugin asked for none */
	LIST_OF(struct stand_in) stand_ins;
	LIST_OF(struct swap) swaps; /* in the order in which they are tried */
	const char *tally_file;
	bool has_plugin_preload;
};

#define launch_of(shared) ((struct launch *)(shared))

/* Fills in all but the members of `shared` that are data, apart from size and argc. */
void launch_start(struct launch *launch);
/* The variable as the program will get it, or NULL if it is unset or empty. */
const char *launch_get_env(const struct opev_launch *launch, const char *name);
bool launch_is_edited(const struct launch *launch);
/* The edited command, NULL-terminated. */
char **launch_command(const struct launch *launch);
/* As a shell would read it. */
void launch_print(const struct launch *launch, char *const *command);
void launch_remove_files(const struct launch *launch);

/* Prints errno as "cannot ACTION PATH", and returns its negative. */
int print_errno(const char *action, const char *path);

/* ---- environment.c: what the program and its children inherit ---- */

/* The path as it must be given to a program that may change its working folder. */
const char *environment_absolute(const char *path);

/* Turns the common options, all but --cpu-type, into the variables that libopev reads. */
int environment_pass_options(struct opev_launch *launch);

/* Puts opev's own preload before any other. */
int environment_preload_swaps(struct opev_launch *launch);

/* opev_launch's preload(). */
int environment_preload(struct opev_launch *launch, const char *path);

/* ---- plugins.c: finds and loads the plugins ---- */

#define PLUGIN_FOLDER PKGLIBDIR "/plugins"
/* It lies among the plugins, and is none. */
#define PRELOAD_FILE "opev-preload.so"

struct plugin {
	const struct opev_plugin *table;
	const char *path;
	struct plugin *next;
};

/* Those of $OPEV_PLUGIN_PATH and then the installed one, parted by ':'. Some may be empty. */
const char *plugins_folders(void);

/* The first of each name wins, and one that cannot be used is left out with a warning. */
const struct plugin *plugins_load(void);

/* Both return NULL if there is none. */
const struct plugin *plugins_find_name(const struct plugin *plugins, const char *name);
const struct plugin *plugins_find_program(const struct plugin *plugins, const char *program);

/* ---- known.c: what the *.tools files of opev-run(1) say of programs with no plugin ---- */

/* A member that the line lacks is NULL. */
struct known_tool {
	const char *programs, *text;
	const char *stand_ins, *plugin, *script;
	const char *remark;
};

/* The line of the highest layer that is about `program`, or all zeros. Bad lines get a warning. */
struct known_tool known_find(struct opev_ctx *ctx, const char *program);

/* Prints the options that suit the tool, as hints. Returns false if there are none. */
bool known_suggest(const struct known_tool *tool, const char *program);

/* Whether the program is a file of text. */
bool known_is_script(const char *program);

/* ---- shims.c: reaches the profilers that a script starts, from the front of its PATH ---- */

/* Makes one for each program on the PATH that a plugin serves, or that `only` does if not NULL. */
int shims_add(struct opev_launch *launch, const struct plugin *plugins, const struct plugin *only);

/* The real profiler if `program` leads to an outer run's shim, and otherwise `program`. */
const char *shims_look_behind(const char *program);

/* ---- stand_ins.c: events in place of those that a program opens, and their checks ---- */

/* Adds the user's stand-in. */
int stand_ins_add_named(struct opev_launch *launch, const char *name, const char *spec);

/* opev_launch's stand_in(). */
int stand_ins_add_code(struct opev_launch *launch, uint32_t type, uint64_t config,
		       const char *spec);

/* Passes those that were added, if any, to the preload. */
int stand_ins_export(struct launch *launch);

/* Says what became of each, once the program has ended. Fails if one was never opened. */
int stand_ins_report(const struct launch *launch);

#endif
