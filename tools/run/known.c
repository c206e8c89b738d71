/* SPDX-License-Identifier: MIT */
#include "tools/run/known.h"

#include "support/file.h"
#include "support/program.h"
#include "tools/common/cli.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader {
	struct arena *arena;
	const char *name;
	struct span image; /* the program's file; empty if it cannot be read */
	struct known_tool found;
};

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

static void unmap_program(struct span image)
{
	void *start;

	memcpy(&start, &image.start, sizeof(start));
	if (start)
		munmap(start, image.length);
}

bool known_is_script(const char *program)
{
	enum { FIRST_BYTES = 80 };
	const struct span image = map_program(program);
	const bool is_text =
		image.length &&
		!memchr(image.start, '\0', image.length < FIRST_BYTES ? image.length : FIRST_BYTES);

	unmap_program(image);
	return is_text;
}

static const char **member_for(struct known_tool *tool, const char *key)
{
	const struct {
		const char *key, **member;
	} keys[] = { { "program", &tool->programs },
		     { "text", &tool->text },
		     { "stand-ins", &tool->stand_ins },
		     { "plugin", &tool->plugin },
		     { "script", &tool->script } };

	for (size_t i = 0; i < ARRAY_LENGTH(keys); i++)
		if (span_matches(span_of(key), keys[i].key))
			return keys[i].member;
	return NULL;
}

/* Returns what is wrong with the line, or NULL. */
static const char *parse_line(char *line, struct known_tool *tool)
{
	for (char *word; (word = strtok_r(line, BLANKS, &line));) {
		char *value = word;

		if (strcmp(word, ":") == 0) {
			tool->remark = line + strspn(line, BLANKS);
			break;
		}

		const char **const member = member_for(tool, strsep(&value, ":"));

		if (!member || !value || !*value)
			return "expected program:, text:, stand-ins:, plugin: or script:, with a "
			       "value";
		if (*member)
			return "a key is given twice";
		*member = value;
	}
	if (!tool->programs && !tool->text)
		return "the line needs program: or text:";
	if (tool->script && strcmp(tool->script, "1") != 0)
		return "script: takes only 1";
	return NULL;
}

static bool is_about(const struct reader *reader, const struct known_tool *tool)
{
	const struct span image = reader->image;

	return (tool->programs && patterns_match(tool->programs, reader->name)) ||
	       (tool->text && image.length &&
		memmem(image.start, image.length, tool->text, strlen(tool->text)));
}

static void read_file(struct reader *reader, const char *path)
{
	char *text;
	size_t length;
	const int result = file_read(reader->arena, path, &text, &length);
	unsigned number = 0;

	if (result < 0 || strlen(text) != length) {
		cli_warning("cannot read %s: %s", path,
			    result < 0 ? strerror(-result) : "it is not text in UTF-8");
		return;
	}
	if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
		text += strlen(BYTE_ORDER_MARK);
	for (struct span rest = span_of(text), line; span_next(&rest, '\n', &line);) {
		struct known_tool tool = { 0 };

		number++;
		line = span_trim(line);
		if (!line.length || *line.start == '#')
			continue;

		const char *const problem = parse_line(
			cli_must(arena_strndup(reader->arena, line.start, line.length)), &tool);

		if (problem)
			cli_warning("%s:%u: %s", path, number, problem);
		else if (is_about(reader, &tool))
			reader->found = tool;
	}
}

static void read_folder(struct reader *reader, const char *parent, const char *below)
{
	const char *const folder =
		cli_must(arena_printf(reader->arena, "%s%s/plugins", parent, below));

	for (const char **name = folder_list(reader->arena, "%s", folder); name && *name; name++)
		if (fnmatch("*.tools", *name, 0) == 0)
			read_file(reader,
				  cli_must(arena_printf(reader->arena, "%s/%s", folder, *name)));
}

static const char *variable(const char *name)
{
	const char *const value = secure_getenv(name);

	return value && *value ? value : NULL;
}

/* The layers are those of the event files. */
struct known_tool known_find(struct arena *arena, const char *program)
{
	struct reader reader = { arena, basename(program), map_program(program), { 0 } };
	const char *const data = variable("OPEV_DATA_DIR");

	read_folder(&reader, data ? data : PKGDATADIR, "");
	if (!data)
		read_folder(&reader, PKGSYSCONFDIR, "");
	if (variable("XDG_CONFIG_HOME"))
		read_folder(&reader, variable("XDG_CONFIG_HOME"), "/opev");
	else if (variable("HOME"))
		read_folder(&reader, variable("HOME"), "/.config/opev");
	unmap_program(reader.image);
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
