/* SPDX-License-Identifier: MIT */
#include "plugins/oprofile/oprofile.h"

#include "support/file.h"
#include "support/program.h"

#include <stdlib.h>

enum { MAX_INCLUDE_DEPTH = 8 };

static char *real_path(const char *path)
{
	char real[PATH_MAX];

	return realpath(path, real) ? text_of("%s", real) : NULL;
}

/* The real file of the first candidate that is not opev or its shim under OProfile's name. */
static char *find_program(const char *given, bool *met_opev)
{
	for (struct program_search search = program_search(given); program_next(&search);) {
		char *const real = real_path(search.path);

		if (real && patterns_match("opev,opev-shim", basename(real)))
			*met_opev = true;
		else if (real)
			return real;
	}
	return NULL;
}

int stock_find(struct stock *stock, bool is_stock_program)
{
	const char *const name = is_stock_program ? launch->argv[0] : "ophelp";
	const char *tree = getenv("OPROFILE_EVENTS_DIR");
	bool met_opev = false;
	const char *const program = find_program(name, &met_opev);

	if (is_stock_program && met_opev && program)
		launch->replace_arg(launch, 0, program);
	if (is_stock_program && met_opev && !program)
		return say(OPEV_ERROR,
			   "%s is opev itself, which needs no 'opev run', and OProfile's own %s is "
			   "not on the PATH",
			   launch->argv[0], launch->program);
	if (!program && !(tree && *tree))
		return say(OPEV_ERROR, "cannot find %s: is OProfile installed?", name);
	if (!(tree && *tree))
		tree = text_of("%.*s../share/oprofile", (int)(basename(program) - program),
			       program);
	if ((stock->tree = real_path(tree)))
		return 0;
	return say(OPEV_ERROR,
		   "cannot read OProfile's event tree %s: %s; name it in OPROFILE_EVENTS_DIR", tree,
		   strerror(errno));
}

/* Names follow `name:` in an event's line, and the `extra:` word in a mask's. */
static void note_name(struct stock *stock, const char *file, const char *line)
{
	const bool is_events = strcmp(file, "events") == 0;
	const char *word = strstr(line, is_events ? "name:" : "extra:");

	if (!word || line[strspn(line, BLANKS)] == '#')
		return;
	word += is_events ? strlen("name:") : strcspn(word, BLANKS);
	word += strspn(word, BLANKS);

	const size_t length = strcspn(word, BLANKS);
	const char *const group = memmem(word, length, GROUP_SUFFIX, strlen(GROUP_SUFFIX));

	/* OProfile lets the user leave the group off. */
	if (is_events && group)
		pool_intern(&stock->event_names, word, (size_t)(group - word));
	pool_intern(is_events ? &stock->event_names : &stock->mask_names, word, length);
}

/* With no `out`, it notes the names instead. */
static int read_file(struct stock *stock, const char *root, const char *folder, const char *file,
		     unsigned depth, FILE *out)
{
	static const char include[] = "include:";
	const char *const path = text_of("%s/%s/%s", root, folder, file);
	char *line = NULL;
	size_t size = 0;
	int result = 0;

	if (depth > MAX_INCLUDE_DEPTH)
		return say(OPEV_ERROR, "%s: includes may be nested at most %d deep", path,
			   MAX_INCLUDE_DEPTH);

	FILE *const in = fopen(path, "re");

	if (!in)
		return say_cannot("read", path);
	/* OProfile ignores a last line that has no newline. */
	while (result == 0 && getline(&line, &size, in) > 0 && strchr(line, '\n')) {
		char *word = line + strspn(line, BLANKS);

		if (strncmp(word, include, strlen(include)) == 0) {
			word[strcspn(word, BLANKS)] = '\0';
			result = read_file(stock, root, word + strlen(include), file, depth + 1,
					   out);
		} else if (out) {
			fputs(line, out);
		} else {
			note_name(stock, file, line);
		}
	}
	if (ferror(in))
		result = say_cannot("read", path);
	free(line);
	fclose(in);
	return result;
}

int stock_copy(const char *root, const char *folder, const char *file, FILE *out)
{
	return read_file(NULL, root, folder, file, 0, out);
}

static bool has_file(const struct stock *stock, const char *folder, const char *file)
{
	return file_exists("%s/%s/%s", stock->tree, folder, file);
}

static void match_scheme(void *user, const struct opev_line *line)
{
	struct stock *const stock = user;
	const char *const *const values = line->values;

	if (values[0] && values[1] && patterns_match(values[0], stock->folders[0]))
		stock->scheme = strcmp(values[1], "flags") == 0 ? SCHEME_FLAGS : SCHEME_NONE;
}

static int read_scheme(struct stock *stock, struct opev_ctx *ctx)
{
	static const char *const keys[] = { "folders", "scheme", NULL };
	const char *const path = text_of("%s/oprofile/cpu-types", opev_ctx_installed_tree(ctx));

	stock->scheme =
		has_file(stock, stock->folders[0], "event_mappings") ? SCHEME_LIBPFM : SCHEME_CODE;

	const int result = opev_read_lines(ctx, path, keys, match_scheme, stock);

	if (result < 0)
		launch->report(launch, opev_ctx_error(ctx));
	return result;
}

static bool has_folder(const struct stock *stock, const char *folder)
{
	for (size_t i = 0; i < stock->folder_count; i++)
		if (strcmp(stock->folders[i], folder) == 0)
			return true;
	return false;
}

int stock_read(struct stock *stock, struct opev_ctx *ctx)
{
	const char *name;

	for (size_t i = 0; stock->folder_count < MAX_FOLDERS && (name = opev_ctx_cpu_name(ctx, i));
	     i++) {
		if (!has_file(stock, name, "unit_masks") || has_folder(stock, name))
			continue;
		if (read_file(stock, stock->tree, name, "events", 0, NULL) < 0 ||
		    read_file(stock, stock->tree, name, "unit_masks", 0, NULL) < 0)
			return -EINVAL;
		stock->folders[stock->folder_count++] = name;
	}
	return stock->folder_count ? read_scheme(stock, ctx) : 0;
}

bool stock_has_event(const struct stock *stock, const char *name)
{
	return pool_find(&stock->event_names, name, strlen(name));
}

bool stock_has_mask(const struct stock *stock, const char *name)
{
	return pool_find(&stock->mask_names, name, strlen(name));
}
