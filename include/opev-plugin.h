/* SPDX-License-Identifier: MIT */
/*
 * Plugins for `opev run`. A plugin is a shared object that defines opev_plugin_v1. It adapts a
 * profiler's command line and environment, and opev then starts the profiler.
 *
 * Both structs start with their size and gain members only at their end. A change that old
 * plugins could not live with gets a new entry symbol.
 */
#ifndef OPEV_PLUGIN_H
#define OPEV_PLUGIN_H

#include <opev.h>

#ifdef __cplusplus
extern "C" {
#endif

/*
 * One start of one program, lent to adapt(). The calls copy their arguments, and what they return
 * lasts as long as the launch. If memory runs out, opev exits with a message.
 */
struct opev_launch {
	size_t size; /* as opev was built; an earlier opev may lack the last members */
	struct opev_ctx *ctx;
	const struct opev_opts *opts; /* what `ctx` was made from */
	const char *plugin_path;      /* this plugin's own file, as an absolute path */
	const char *program;	      /* argv[0] without its folder */
	/* The command as the user gave it, NULL-terminated. Edits do not show here. */
	const char *const *argv;
	size_t argc;
	bool is_dry_run; /* the command will be printed, not run */

	/* Puts `text` in place of argv[index]. NULL drops the argument. */
	void (*replace_arg)(struct opev_launch *launch, size_t index, const char *text);
	/* Adds an argument before argv[index], or at the end if `index` is argc. */
	void (*insert_arg)(struct opev_launch *launch, size_t index, const char *text);
	/* Sets a variable for the program. */
	void (*set_env)(struct opev_launch *launch, const char *name, const char *value);
	/* A private folder, removed when the program ends. NULL once the reason is printed. */
	const char *(*temp_dir)(struct opev_launch *launch);
	/* As sprintf(), into memory that the launch owns. */
	char *(*format)(struct opev_launch *launch, const char *format, ...)
		__attribute__((format(printf, 2, 3)));
	/* Shows the user an error, a warning or a note. */
	void (*report)(struct opev_launch *launch, const struct opev_diag *diag);
	/*
	 * Follows a report with the `opev count` command for `spec`. `workload` is the command to
	 * be measured, NULL-terminated; it may be NULL.
	 */
	void (*suggest_count)(struct opev_launch *launch, const char *spec,
			      const char *const *workload);

	/* These return 0, or a negative errno once the reason is printed. */

	/*
	 * Gives the program the event `spec` wherever it opens the event with this type and config,
	 * as `opev run --as` does and with its checks. It is for a plugin that has put the stand-in
	 * in the place of the user's name, so the user is not told what stood for what.
	 */
	int (*stand_in)(struct opev_launch *launch, uint32_t type, uint64_t config,
			const char *spec);
	/*
	 * Preloads the shared object at `path` into the program and its children, with opev's own
	 * preload. A context that it makes reads the same event files as `ctx`.
	 */
	int (*preload)(struct opev_launch *launch, const char *path);
};

struct opev_plugin {
	size_t size;		     /* sizeof(struct opev_plugin) */
	const char *name;	     /* for --plugin */
	const char *summary;	     /* one line for `opev list --plugins` */
	const char *const *programs; /* shell patterns for program names, NULL-terminated */
	/* Returns 0 to start the program, or a negative number once it has reported why not. */
	int (*adapt)(struct opev_launch *launch);
};

extern __attribute__((visibility("default"))) const struct opev_plugin opev_plugin_v1;

#ifdef __cplusplus
}
#endif

#endif
