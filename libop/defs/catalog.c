/* SPDX-License-Identifier: MIT */
#include "defs/catalog.h"

#include "defs/load.h"

struct catalog_line {
	char *text;
	struct span name;
	unsigned number;
	struct def *def; /* NULL until it is asked for */
};

int catalogs_of_type(struct catalog catalogs[CATALOG_KINDS], struct arena *arena, const char *tree,
		     const struct cpu_type *type, const char *libpfm, unsigned layer)
{
	const char *const stems[CATALOG_KINDS] = { [CATALOG_CORE] = type->table,
						   [CATALOG_LIBPFM] = libpfm,
						   [CATALOG_UNCORE] = type->table };

	for (unsigned kind = 0; kind < CATALOG_KINDS; kind++) {
		catalogs[kind] = (struct catalog){ .layer = layer + kind, .arena = arena };
		if (stems[kind] && !(catalogs[kind].path = arena_printf(
					     arena, "%s/generated/%s%s.events", tree, stems[kind],
					     kind == CATALOG_UNCORE ? ".uncore" : "")))
			return -ENOMEM;
	}
	return 0;
}

/* The importer writes the name first, or last in the copies of libpfm4's tables. */
static struct span find_name(const char *text, const char *end)
{
	static const char key[] = "name:";
	const char *const word = strncmp(text, key, strlen(key)) == 0 ? text : strstr(text, key);

	if (!word || *text == '#')
		return (struct span){ 0 };

	const char *const name = word + strlen(key), *const blank = strchr(name, ' ');

	return (struct span){ name, (size_t)((blank ? blank : end) - name) };
}

static int read_lines(struct catalog *catalog, struct fault *fault)
{
	char *text = NULL;
	size_t length = 0, count = 1;

	if (catalog->is_read || !catalog->path)
		return 0;

	const int result = file_read(catalog->arena, catalog->path, &text, &length);

	catalog->is_read = result == -ENOENT;
	if (result < 0)
		return catalog->is_read ? 0
					: FAIL(fault, EIO, NOWHERE, "cannot read %s: %s",
					       catalog->path, strerror(-result));
	for (const char *end = text; (end = strchr(end, '\n')); end++)
		count++;
	if (!(catalog->lines = arena_alloc(catalog->arena, count * sizeof(*catalog->lines))))
		return FAIL_NO_MEMORY(fault);
	for (unsigned number = 1; number <= count; number++) {
		char *const end = strchrnul(text, '\n');

		*end = '\0';

		const struct span name = find_name(text, end);

		if (name.length)
			catalog->lines[catalog->line_count++] =
				(struct catalog_line){ text, name, number, NULL };
		text = end + 1;
	}
	catalog->is_read = true;
	return 0;
}

static int parse_line(const struct catalog *catalog, struct catalog_line *source,
		      struct fault *fault)
{
	struct fault line_fault;
	const struct parser parser = { .arena = catalog->arena, .fault = &line_fault };
	const struct place place = { catalog->path, source->number, 1 };
	struct line line;

	if (source->def)
		return 0;

	struct def *const def = arena_alloc(catalog->arena, sizeof(*def));
	const char *const name =
		arena_strndup(catalog->arena, source->name.start, source->name.length);

	if (!def || !name)
		return FAIL_NO_MEMORY(fault);

	int result = line_split(source->text, place, &line, &line_fault);

	*def = (struct def){ .item.name = name,
			     .layer = catalog->layer,
			     .place = place,
			     .description = "",
			     .pmu = line_value(&line, "pmu") };
	if (result == 0)
		result = parse_def(&parser, &line, def);
	if (result < 0 && !(def->error = fault_keep(&line_fault, catalog->arena)))
		return FAIL_NO_MEMORY(fault);
	source->name = span_of(name);
	source->def = def;
	return 0;
}

int catalog_find(struct catalog *catalog, struct span name, const struct def **out,
		 struct fault *fault)
{
	int result = read_lines(catalog, fault);

	*out = catalog->is_parsed ? table_find(&catalog->events, name) : NULL;
	if (result < 0 || catalog->is_parsed)
		return result;
	for (size_t i = 0; i < catalog->line_count; i++) {
		struct catalog_line *const line = &catalog->lines[i];
		size_t left = name.length;

		if (line->name.length != left)
			continue;
		/* From the end, since neighbours share their start. */
		while (left && fold(line->name.start[left - 1]) == fold(name.start[left - 1]))
			left--;
		if (left)
			continue;
		result = parse_line(catalog, line, fault);
		*out = line->def;
		break;
	}
	return result;
}

int catalogs_find(struct catalog catalogs[CATALOG_KINDS], struct span name, const struct def **out,
		  struct fault *fault)
{
	int result = 0;

	*out = NULL;
	for (size_t kind = 0; result == 0 && !*out && kind < CATALOG_KINDS; kind++)
		result = catalog_find(&catalogs[kind], name, out, fault);
	return result;
}

int catalog_parse(struct catalog *catalog, struct fault *fault)
{
	struct table events = { 0 };
	int result = read_lines(catalog, fault);

	if (catalog->is_parsed)
		return 0;
	for (size_t i = 0; result == 0 && i < catalog->line_count; i++) {
		result = parse_line(catalog, &catalog->lines[i], fault);
		if (result == 0 &&
		    table_add(&events, catalog->arena, &catalog->lines[i].def->item) < 0)
			result = FAIL_NO_MEMORY(fault);
	}
	catalog->events = events;
	catalog->is_parsed = result == 0;
	return result;
}
