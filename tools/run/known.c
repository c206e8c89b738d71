/* SPDX-License-Identifier: MIT */
#include "tools/run/run.h"

#include "support/file.h"
#include "support/program.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct reader {
	struct opev_ctx *ctx;
	const char *name;
	struct span image; /* the program's file; empty if it cannot be read */
	struct known_tool found;
};

/* The mapping lasts until exit. */
static struct span map_program(const char *program)
{
	struct program_search search = program_search(program);
	const int file = program_next(&search) ? open(search.path, O_RDONLY | O_CLOEXEC) : -1;
	struct stat status;

	if (file < 0)
		return (struct span){ 0 };

	const size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
	const void *const image = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);

	close(file);
	return image == MAP_FAILED ? (struct span){ 0 } : (struct span){ image, size };
}

bool known_is_script(const char *program)
{
	enum { FIRST_BYTES = 80 };
	const struct span image = map_program(program);

	return image.length &&
	       !memchr(image.start, '\0', image.length < FIRST_BYTES ? image.length : FIRST_BYTES);
}

static void read_line(void *user, const struct opev_line *line)
{
	struct reader *const reader = user;
	const struct span image = reader->image;
	const char *const *const values = line->values, *problem = line->error;
	const struct known_tool tool = { values[0], values[1], values[2],
					 values[3], values[4], line->description };

	if (!problem && line->has_other_key)
		problem = "expected program:, text:, stand-ins:, plugin: or script:";
	if (!problem && !tool.programs && !tool.text)
		problem = "the line needs program: or text:";
	if (!problem && tool.script && strcmp(tool.script, "1") != 0)
		problem = "script: takes only 1";
	if (problem)
		cli_warning("%s:%u: %s", line->file, line->number, problem);
	else if ((tool.programs && patterns_match(tool.programs, reader->name)) ||
		 (tool.text && image.length &&
		  memmem(image.start, image.length, tool.text, strlen(tool.text))))
		reader->found = tool;
}

static void read_folder(struct reader *reader, const char *parent, const char *below)
{
	static const char *const keys[] = {
		"program", "text", "stand-ins", "plugin", "script", NULL
	};
	const char *const folder = text_of("%s%s/plugins", parent, below);

	for (const char **name = folder_list(&cli_arena, "%s", folder); name && *name; name++)
		if (fnmatch("*.tools", *name, 0) == 0 &&
		    opev_read_lines(reader->ctx, text_of("%s/%s", folder, *name), keys, read_line,
				    reader) < 0)
			cli_warning("%s/%s is left out: %s", folder, *name,
				    opev_ctx_error(reader->ctx)->message);
}

static const char *variable(const char *name)
{
	const char *const value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/* The layers are those of the event files. */
struct known_tool known_find(struct opev_ctx *ctx, const char *program)
{
	struct reader reader = { ctx, basename(program), map_program(program), { 0 } };
	const char *const data = variable("OPEV_DATA_DIR");

	read_folder(&reader, data ? data : PKGDATADIR, "");
	if (!data)
		read_folder(&reader, PKGSYSCONFDIR, "");
	if (variable("XDG_CONFIG_HOME"))
		read_folder(&reader, variable("XDG_CONFIG_HOME"), "/opev");
	else if (variable("HOME"))
		read_folder(&reader, variable("HOME"), "/.config/opev");
	return reader.found;
}

bool known_suggest(const struct known_tool *tool, const char *program)
{
	if (tool->plugin)
		cli_hint("use: opev run --plugin %s %s ...", tool->plugin, program);
	for (struct span rest = { tool->stand_ins, tool->stand_ins ? strlen(tool->stand_ins) : 0 },
			 name;
	     span_next(&rest, ',', &name);)
		cli_hint("%s: opev run --as %.*s=EVENT %s ...",
			 name.start == tool->stand_ins ? "use" : " or", SPAN_ARGS(name), program);
	if (tool->remark)
		cli_hint("%s", tool->remark);
	return tool->plugin || tool->stand_ins || tool->remark;
}
