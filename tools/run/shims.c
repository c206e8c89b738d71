/* SPDX-License-Identifier: MIT */
#include "tools/run/run.h"

#include "support/file.h"
#include "support/program.h"
#include "tools/run/shim_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct shims {
	struct opev_launch *launch;
	const char *folder, *opev, *shim;
	const struct plugin *plugins, *only;
};

const char *shims_look_behind(const char *program)
{
	struct program_search search = program_search(program);
	char real[PATH_MAX], *text;
	size_t length;

	if (!program_next(&search) || !realpath(search.path, real) ||
	    strcmp(basename(real), SHIM_PROGRAM) != 0 ||
	    file_read(&cli_arena, text_of(SHIM_FILE_FORMAT, SHIM_FILE_ARGS(search.path)), &text,
		      &length) < 0)
		return program;

	const char *const before_last = length ? memrchr(text, '\0', length - 1) : NULL;

	return before_last ? before_last + 1 : program;
}

static void put_word(FILE *out, const char *word)
{
	fwrite(word, 1, strlen(word) + 1, out);
}

static void put_command(const struct shims *shims, const struct plugin *plugin, const char *real,
			FILE *out)
{
	static const char *const variables[] = { "OPEV_EVENTS",	  "OPEV_EVENTS_DIR",
						 "OPEV_SYSROOT",  "OPEV_DATA_DIR",
						 "OPEV_EXEC_DIR", "OPEV_PLUGIN_PATH" };
	struct opev_launch *const launch = shims->launch;

	for (size_t i = 0; i < ARRAY_LENGTH(variables); i++) {
		const char *const value = launch_get_env(launch, variables[i]);

		if (value)
			put_word(out, text_of("%s=%s", variables[i], value));
	}
	put_word(out, "");
	put_word(out, shims->opev);
	put_word(out, "run");
	put_word(out, text_of("--plugin=%s", plugin->table->name));
	if (launch->opts->cpu_type)
		put_word(out, text_of("--cpu-type=%s", launch->opts->cpu_type));
	put_word(out, real);
}

/*
 * A script may follow a program's link, and look for the profiler's files beside the bin that it
 * leads to. So a profiler with a folder in share gets links to those, and a copy of the shim.
 */
static const char *place_shim(const struct shims *shims, const struct plugin *plugin,
			      const char *program)
{
	static const char *const folders[] = { "share", "lib", "lib64" };
	const char *const copy = text_of("%s/" SHIM_PROGRAM, shims->folder);
	char real[PATH_MAX], *bytes;
	size_t size;

	if (!realpath(program, real))
		return shims->shim;

	const char *const prefix = text_of("%.*s..", (int)(basename(real) - real), real);

	if (!file_exists("%s/share/%s", prefix, plugin->table->name))
		return shims->shim;

	const int fd = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRWXU);

	if (fd >= 0) {
		bool is_made = file_read(&cli_arena, shims->shim, &bytes, &size) == 0 &&
			       write(fd, bytes, size) == (ssize_t)size;

		is_made &= close(fd) == 0;
		for (size_t i = 0; is_made && i < ARRAY_LENGTH(folders); i++)
			is_made = symlink(text_of("%s/%s", prefix, folders[i]),
					  text_of("%s/../%s", shims->folder, folders[i])) == 0;
		if (!is_made)
			unlink(copy);
	}
	/* Nothing can be run from some temporary folders. */
	return access(copy, X_OK) == 0 ? copy : shims->shim;
}

/* Gives 0, with no shim, if the program is not installed or is opev under OProfile's name. */
static int add_shim(struct shims *shims, const struct plugin *plugin, const char *name,
		    const char *program)
{
	struct program_search search = program_search(shims_look_behind(program));
	const char *const link = text_of("%s/%s", shims->folder, name);

	if (file_exists("%s", link) || !program_next(&search) ||
	    file_is_same(search.path, shims->opev))
		return 0;

	FILE *const out = fopen(text_of(SHIM_FILE_FORMAT, SHIM_FILE_ARGS(link)), "wxe");

	if (out)
		put_command(shims, plugin, environment_absolute(search.path), out);
	if (out && fclose(out) == 0 && symlink(place_shim(shims, plugin, search.path), link) == 0)
		return 0;
	return print_errno("make", link);
}

static const struct plugin *find_plugin(const struct shims *shims, const char *name)
{
	const struct plugin *const plugin =
		plugins_find_program(shims->only ? shims->only : shims->plugins, name);

	return shims->only && plugin != shims->only ? NULL : plugin;
}

static int add_for_path(struct shims *shims, const char *path)
{
	for (struct span rest = span_of(path), folder; span_next(&rest, ':', &folder);) {
		const char **name = folder_list(&cli_arena, "%.*s", SPAN_ARGS(folder));

		for (const struct plugin *plugin; name && *name; name++)
			if ((plugin = find_plugin(shims, *name)) &&
			    add_shim(shims, plugin, *name, *name) < 0)
				return -EINVAL;
	}
	return 0;
}

/* cargo flamegraph and others run $PERF if it is set, and some fall back to an absolute path. */
static int point_variable(struct shims *shims, const char *variable, const char *program)
{
	struct opev_launch *const launch = shims->launch;
	const struct plugin *const plugin = find_plugin(shims, program);
	const char *const given = launch_get_env(launch, variable);
	const char *const name = given ? variable : program;

	if (given && plugin && add_shim(shims, plugin, name, given) < 0)
		return -EINVAL;
	if (file_exists("%s/%s", shims->folder, name))
		launch->set_env(launch, variable, text_of("%s/%s", shims->folder, name));
	else if (given && plugin)
		cli_warning("$%s is no single program, so it is left as it is: %s", variable,
			    given);
	return 0;
}

int shims_add(struct opev_launch *launch, const struct plugin *plugins, const struct plugin *only)
{
	const char *const parent = launch->temp_dir(launch), *const path = program_search("")
										   .folders.start;
	char opev[PATH_MAX];

	if (!parent)
		return -EINVAL;

	char *const shim = external_path(SHIM_PROGRAM);
	struct shims shims = { launch,	text_of("%s/bin", parent),
			       opev,	environment_absolute(text_of("%s", shim)),
			       plugins, only };
	const char *const failed = access(shims.shim, X_OK) < 0	       ? shims.shim
				   : !realpath("/proc/self/exe", opev) ? "/proc/self/exe"
				   : mkdir(shims.folder, S_IRWXU) < 0  ? shims.folder
								       : NULL;

	free(shim);
	if (failed)
		return print_errno("use", failed);
	if (strchr(parent, ':')) {
		cli_error("cannot use %s: PATH cannot hold a ':'", parent);
		return -EINVAL;
	}
	if (environment_pass_options(launch) < 0 || add_for_path(&shims, path) < 0 ||
	    point_variable(&shims, "PERF", "perf") < 0)
		return -EINVAL;
	launch->set_env(launch, "PATH", text_of("%s:%s", shims.folder, path));
	return 0;
}
