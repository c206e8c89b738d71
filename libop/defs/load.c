/* SPDX-License-Identifier: MIT */
#include "defs/load.h"

#include "defs/cpu_map.h"
#include "spec/spec.h"

#include <sys/stat.h>

enum { MAX_REPORTS_PER_FILE = 100 };

struct file_id {
	dev_t device;
	ino_t inode;
};

struct loader {
	struct parser *parser;
	const struct scope *scope;
	struct reporter reporter;
	const char *trees[2]; /* where include: looks for folders; either may be NULL */
	bool is_installed, is_portable;
	LIST_OF(struct file_id) loaded; /* in this layer */
};

struct file {
	const char *path;
	const struct line_reader *text; /* NULL unless it has been read already */
	struct file_id id;
	const struct file *includer;
	unsigned depth, reports;
	bool masks_only, codes_are_indexes;
	struct mask_table *table; /* the one that mask lines now add to */
	struct def *open_def; /* on the last line, with no description to show that it ends there */
	LIST_OF(struct word) includes;
};

static int load_file(struct loader *loader, struct file file, struct place from);

/* Reports the fault as a bad line. Only a lack of memory stops the load. */
static int report_line(const struct loader *loader, struct file *file, int error)
{
	struct fault *const fault = loader->parser->fault;

	if (error == 0 || error == -ENOMEM)
		return error;
	if (++file->reports <= MAX_REPORTS_PER_FILE)
		fault_report(fault, OPEV_ERROR, loader->reporter);
	if (file->reports == MAX_REPORTS_PER_FILE + 1) {
		fault_set(fault, (struct place){ .file = file->path },
			  "further bad lines in this file are not shown");
		fault_report(fault, OPEV_NOTE, loader->reporter);
	}
	return 0;
}

static bool is_for_this_cpu(const struct scope *scope, const struct line *line)
{
	const char *const patterns = line_value(line, "cpu");

	return !patterns || cpu_patterns_match(patterns, scope->names, scope->families);
}

/* `error` is what splitting the line gave. */
static int add_def(const struct loader *loader, struct file *file, const struct line *line,
		   int error)
{
	const struct parser *const parser = loader->parser;
	const enum def_kind kind = line_find(line, "name")     ? DEF_NATIVE
				   : line_find(line, "suffix") ? DEF_SUFFIX
							       : DEF_SET;
	const struct word *const title = line_find(line, kind == DEF_NATIVE ? "name"
							 : kind == DEF_SET  ? "set"
									    : "suffix");
	const bool is_named = kind != DEF_SUFFIX;
	struct table *const table = kind == DEF_SET ? &parser->defs->sets : &parser->defs->events;
	struct def *const def = arena_alloc(parser->arena, sizeof(*def));
	bool applies = is_for_this_cpu(loader->scope, line);
	int added = 0;

	if (!def)
		return FAIL_NO_MEMORY(parser->fault);
	*def = (struct def){ .item.name = title->value,
			     .kind = kind,
			     .is_portable = loader->is_portable,
			     .layer = loader->parser->layer,
			     .place = title->place,
			     .description = "",
			     .pmu = line_value(line, "pmu"),
			     .cpus = line_value(line, "cpu"),
			     .code_is_index = file->codes_are_indexes };
	if (kind == DEF_SET && title->value[0] != SET_SIGN &&
	    !(def->item.name = arena_printf(parser->arena, "%c%s", SET_SIGN, title->value)))
		return FAIL_NO_MEMORY(parser->fault);
	if (error == 0)
		error = parse_def(parser, line, def);
	if (error && !(def->error = fault_keep(parser->fault, parser->arena)))
		return FAIL_NO_MEMORY(parser->fault);
	if (def->pmu && patterns_match(loader->scope->own_pmus, def->pmu))
		def->pmu = NULL;
	else if (def->pmu && patterns_match(loader->scope->core_pmus, def->pmu))
		applies = false;

	if (is_named &&
	    table_add(applies ? table : &parser->defs->elsewhere, parser->arena, &def->item) < 0)
		return FAIL_NO_MEMORY(parser->fault);
	if (!is_named && applies)
		added = ADD_LINE(parser, line, suffixes, *def);
	if (added == 0 && !line->description[0] && (is_named || applies))
		file->open_def =
			is_named ? def
				 : &parser->defs->suffixes.items[parser->defs->suffixes.count - 1];
	return added < 0 ? added : error;
}

/* A table with a bad line is barred whole: its other masks might now mean something else. */
static int bar_table(const struct parser *parser, struct mask_table *table, int error)
{
	if (error && !table->error && !(table->error = fault_keep(parser->fault, parser->arena)))
		return FAIL_NO_MEMORY(parser->fault);
	return error;
}

static int add_mask_table(const struct loader *loader, struct file *file, const struct line *line,
			  int error)
{
	const struct parser *const parser = loader->parser;
	struct mask_table *const table = arena_alloc(parser->arena, sizeof(*table));

	if (!table)
		return FAIL_NO_MEMORY(parser->fault);
	table->item.name = line_value(line, "name");
	table->layer = loader->parser->layer;
	table->place = line->place;
	file->table = table;
	if (is_for_this_cpu(loader->scope, line) &&
	    table_add(&parser->defs->masks, parser->arena, &table->item) < 0)
		return FAIL_NO_MEMORY(parser->fault);
	return bar_table(parser, table, error ? error : parse_mask_header(parser, line, table));
}

/* A line has one of these keys. */
static const char *const kinds[] = { "libpfm-table", "name",  "suffix", "include", "field",
				     "rule",	     "core",  "pmu",	"libpfm",  "generic",
				     "placeholder",  "table", "doubt",	"codes",   "set" };

static bool has_kind(const struct line *line)
{
	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
		if (line_find(line, kinds[i]))
			return strcmp(kinds[i], "pmu") != 0 || line_find(line, "modes");
	return false;
}

/* Adds a bad line under the name that it was meant to have, so that no lower layer stands in. */
static int bar_name(const struct loader *loader, struct file *file, const struct line *line,
		    const char *name, int error)
{
	struct line barred = { .place = line->place, .description = "", .count = 1 };

	barred.words[0] = (struct word){ "name", arena_strdup(loader->parser->arena, name),
					 line->place, false };
	return barred.words[0].value ? add_def(loader, file, &barred, error)
				     : FAIL_NO_MEMORY(loader->parser->fault);
}

/* A line of no kind. `above` is an event that it may be the rest of. */
static int refuse_line(const struct loader *loader, struct file *file, const struct line *line,
		       struct def *above)
{
	struct fault *const fault = loader->parser->fault;

	fault_set(fault, line->place, "this line defines nothing: it has no name: or suffix:");
	for (size_t i = 0; i < line->count; i++) {
		struct suggestion suggestion = { .typed = span_of(line->words[i].key) };

		for (size_t kind = 0; kind < ARRAY_LENGTH(kinds); kind++)
			suggestion_offer(&suggestion, kinds[kind]);
		if (suggestion.distance && fault_suggest(fault, &suggestion) &&
		    strcmp(suggestion.best, "name") == 0)
			return bar_name(loader, file, line, line->words[i].value, -EINVAL);
	}
	if (line_find(line, "events") && !fault->diag.hint)
		fault_hint(fault, "events: belongs on a line with set:NAME");
	if (!above || above->error || above->place.line + 1 != line->place.line ||
	    line_find(line, "event") || line_find(line, "base") || line_find(line, "begin") ||
	    line_find(line, "formula"))
		return -EINVAL;
	if (!fault->diag.hint)
		fault_hint(fault, "if it is the rest of %s, join it to the line above",
			   above->item.name);
	above->error = fault_keep(fault, loader->parser->arena);
	return above->error ? -EINVAL : FAIL_NO_MEMORY(fault);
}

/* For opev_check(). An imported file has the same word on every line. */
static int keep_scope(const struct parser *parser, const struct word *cpu)
{
	const size_t count = parser->defs->scopes.count;
	const struct cpu_scope scope = { cpu->value, parser->layer, cpu->place };

	if (count && strcmp(parser->defs->scopes.items[count - 1].patterns, cpu->value) == 0)
		return 0;
	return LIST_ADD(parser->arena, &parser->defs->scopes, scope);
}

static int load_line(const struct loader *loader, struct file *file, char *text, struct place place)
{
	static const char *const include_keys[] = { "include", "cpu", NULL };
	const struct parser *const parser = loader->parser;
	struct def *const above = file->open_def;
	struct line line;

	if (file->table && is_digit(text[0]))
		return bar_table(parser, file->table, parse_mask(parser, text, place, file->table));
	file->table = NULL;
	file->open_def = NULL;

	const int result = line_split(text, place, &line, parser->fault);
	const bool has_name = line_find(&line, "name");
	const bool is_event = line_find(&line, "event") || line_find(&line, "base");
	const struct word *const cpu = line_find(&line, "cpu");

	if (cpu && keep_scope(parser, cpu) < 0)
		return FAIL_NO_MEMORY(parser->fault);
	if (has_name && !is_event && line_find(&line, "type"))
		return add_mask_table(loader, file, &line, result);
	if (has_name || line_find(&line, "suffix") || line_find(&line, "set"))
		return add_def(loader, file, &line, result);
	if (result < 0)
		return line.spoilt_name[0] ? bar_name(loader, file, &line, line.spoilt_name, result)
					   : result;
	if (is_event || !has_kind(&line))
		return refuse_line(loader, file, &line, above);
	if (!is_for_this_cpu(loader->scope, &line))
		return 0;

	const struct word *const include = line_find(&line, "include");

	if (!include)
		return parse_pmu_line(parser, &line);
	if (line_check_keys(&line, include_keys, parser->fault) < 0)
		return -EINVAL;
	if (LIST_ADD(parser->arena, &file->includes, *include) < 0)
		return FAIL_NO_MEMORY(parser->fault);
	return 0;
}

static int load_folder(struct loader *loader, const char *folder, const struct file *includer,
		       struct place from)
{
	struct arena *const arena = loader->parser->arena;
	const struct file masks = { .path = arena_printf(arena, "%s/unit_masks", folder),
				    .includer = includer,
				    .masks_only = true };
	/* OProfile keeps this third file only where event: is not a hardware code. */
	const struct file events = { .path = arena_printf(arena, "%s/events", folder),
				     .includer = includer,
				     .codes_are_indexes =
					     !loader->is_installed &&
					     file_exists("%s/event_mappings", folder) };
	int result = 0;

	if (!masks.path || !events.path)
		return FAIL_NO_MEMORY(loader->parser->fault);
	if (file_exists("%s", masks.path))
		result = load_file(loader, masks, from);
	if (result == 0 && !(includer && includer->masks_only))
		result = load_file(loader, events, from);
	return result;
}

/* Looks beside the including file, and then in the trees. */
static int load_include(struct loader *loader, const struct file *file, const struct word *include)
{
	struct arena *const arena = loader->parser->arena;
	const char *const slash = strrchr(file->path, '/');
	const int beside = slash && include->value[0] != '/' ? (int)(slash + 1 - file->path) : 0;

	for (size_t i = 0; i <= ARRAY_LENGTH(loader->trees); i++) {
		struct stat status;

		if (i > 0 && !loader->trees[i - 1])
			continue;

		const char *const path =
			i ? arena_printf(arena, "%s/%s", loader->trees[i - 1], include->value)
			  : arena_printf(arena, "%.*s%s", beside, file->path, include->value);

		if (!path)
			return FAIL_NO_MEMORY(loader->parser->fault);
		if (stat(path, &status) < 0)
			continue;
		if (S_ISDIR(status.st_mode))
			return load_folder(loader, path, file, include->place);
		/* A device or a pipe might never end. */
		if (S_ISREG(status.st_mode))
			return load_file(loader, (struct file){ .path = path, .includer = file },
					 include->place);
	}
	return FAIL(loader->parser->fault, ENOENT, include->place,
		    "there is no file or CPU folder '%s' to include", include->value);
}

static bool same_file(struct file_id left, struct file_id right)
{
	return left.device == right.device && left.inode == right.inode;
}

/* Returns 1 if the file should be read, and 0 if this layer has it already. */
static int admit_file(struct loader *loader, struct file *file, struct place from)
{
	struct fault *const fault = loader->parser->fault;
	struct stat status = { 0 };

	if (stat(file->path, &status) < 0 && !file->text)
		return FAIL(fault, EIO, from, "cannot read %s: %s", file->path, strerror(errno));
	file->id = (struct file_id){ status.st_dev, status.st_ino };
	file->depth = file->includer ? file->includer->depth + 1 : 0;
	for (const struct file *above = file->includer; above; above = above->includer)
		if (same_file(above->id, file->id))
			return FAIL(fault, ELOOP, from, "include cycle: %s includes itself",
				    above->path);
	LIST_FOR_EACH(struct file_id, id, &loader->loaded)
		if (same_file(*id, file->id))
			return 0;
	if (file->depth > MAX_INCLUDE_DEPTH)
		return FAIL(fault, E2BIG, from, "includes may nest at most %d deep",
			    MAX_INCLUDE_DEPTH);
	if (loader->loaded.count > MAX_FILES)
		return FAIL(fault, E2BIG, from, "a file may bring in at most %d files", MAX_FILES);
	return LIST_ADD(loader->parser->arena, &loader->loaded, file->id) < 0
		       ? FAIL_NO_MEMORY(fault)
		       : 1;
}

static int load_file(struct loader *loader, struct file file, struct place from)
{
	struct line_reader reader;
	int result = admit_file(loader, &file, from);

	if (result <= 0)
		return result;
	if (file.text)
		result = line_reader_copy(&reader, loader->parser->arena, file.text,
					  loader->parser->fault);
	else
		result = line_reader_open(&reader, loader->parser->arena, file.path, from,
					  loader->parser->fault);
	for (char *text; result == 0 && (text = line_reader_next(&reader));)
		result = report_line(loader, &file, load_line(loader, &file, text, reader.place));
	for (size_t i = 0; result == 0 && i < file.includes.count; i++)
		result = report_line(loader, &file,
				     load_include(loader, &file, &file.includes.items[i]));
	return result;
}

static void next_layer(struct loader *loader)
{
	loader->parser->layer++;
	loader->parser->above = *loader->parser->defs;
	loader->loaded.count = 0;
}

bool tree_has_folder(const char *tree, const char *name)
{
	return tree && name && file_exists("%s/%s/events", tree, name);
}

static int load_tree_folder(struct loader *loader, const char *tree, const char *name)
{
	const char *const folder = arena_printf(loader->parser->arena, "%s/%s", tree, name);

	return folder ? load_folder(loader, folder, NULL, NOWHERE)
		      : FAIL_NO_MEMORY(loader->parser->fault);
}

/* A user's tree may know the CPU by any of its names. */
static const char *find_folder(const struct scope *scope, const char *tree)
{
	if (tree_has_folder(tree, scope->first_name))
		return scope->first_name;
	for (const char *const *name = scope->names; *name; name++)
		if (tree_has_folder(tree, *name))
			return *name;
	return tree_has_folder(tree, scope->folder) ? scope->folder : NULL;
}

static int load_user_tree(struct loader *loader, const char *tree)
{
	const char *const folder = find_folder(loader->scope, tree);
	const int result = folder ? load_tree_folder(loader, tree, folder) : 0;

	if (result == 0 && tree_has_folder(tree, "common"))
		return load_tree_folder(loader, tree, "common");
	if (!folder) {
		fault_set(loader->parser->fault, NOWHERE, "%s has no folder for this CPU (%s)",
			  tree, loader->scope->names[0]);
		fault_report(loader->parser->fault, OPEV_WARNING, loader->reporter);
	}
	return result;
}

/* The first of OProfile's installed trees that knows the CPU, as a layer. */
static int load_stock_tree(struct loader *loader, const struct sources *sources)
{
	for (size_t i = 0; i < ARRAY_LENGTH(sources->stock_trees); i++) {
		loader->trees[0] = sources->stock_trees[i];
		if (find_folder(loader->scope, loader->trees[0]))
			return load_user_tree(loader, loader->trees[0]);
	}
	return 0;
}

static int load_shipped_names(struct loader *loader, const struct sources *sources)
{
	const char *const tree =
		arena_printf(loader->parser->arena, "%s/oprofile", sources->installed_tree);
	const char *const folder = find_folder(loader->scope, tree);

	if (!tree)
		return FAIL_NO_MEMORY(loader->parser->fault);
	return folder ? load_tree_folder(loader, tree, folder) : 0;
}

int load_oprofile_names(struct parser *parser, const struct sources *sources,
			const struct scope *scope, struct table *names)
{
	struct loader loader = { .parser = parser, .scope = scope, .is_installed = true };
	const struct table events = parser->defs->events;

	parser->defs->events = (struct table){ 0 };

	const int result = load_shipped_names(&loader, sources);

	*names = parser->defs->events;
	parser->defs->events = events;
	return result;
}

int load_layers(struct parser *parser, const struct sources *sources, const struct scope *scope,
		struct reporter reporter)
{
	struct loader loader = { .parser = parser,
				 .scope = scope,
				 .reporter = reporter,
				 .trees = { sources->user_tree, sources->installed_tree } };
	int result = 0;

	for (size_t i = sources->files.count; result == 0 && i-- > 0; next_layer(&loader)) {
		const struct line_reader *const text = &sources->files.items[i];

		result = load_file(&loader, (struct file){ .path = text->place.file, .text = text },
				   NOWHERE);
	}
	if (result == 0 && sources->user_tree)
		result = load_user_tree(&loader, sources->user_tree);
	next_layer(&loader);
	loader.trees[0] = sources->lower_tree;
	if (result == 0)
		result = sources->lower_tree ? load_user_tree(&loader, sources->lower_tree)
					     : load_stock_tree(&loader, sources);
	next_layer(&loader);
	loader.trees[0] = NULL;
	loader.is_installed = true;
	parser->defs->installed_layer = parser->layer;
	if (result == 0 && sources->is_for_oprofile)
		result = load_shipped_names(&loader, sources);
	if (result == 0 && tree_has_folder(sources->installed_tree, scope->folder))
		result = load_tree_folder(&loader, sources->installed_tree, scope->folder);
	return result < 0 ? result : load_tree_folder(&loader, sources->installed_tree, "common");
}

int load_portable(struct parser *parser, const struct sources *sources, const struct scope *scope,
		  struct reporter reporter)
{
	struct loader loader = { .parser = parser,
				 .scope = scope,
				 .reporter = reporter,
				 .trees = { NULL, sources->installed_tree },
				 .is_portable = true };
	const struct file file = { .path = arena_printf(parser->arena, "%s/sets/all.events",
							sources->installed_tree) };

	parser->layer = parser->defs->installed_layer;
	parser->above = *parser->defs;
	if (!file.path)
		return FAIL_NO_MEMORY(parser->fault);
	return file_exists("%s", file.path) ? load_file(&loader, file, NOWHERE) : 0;
}
