/* SPDX-License-Identifier: MIT */
#include "tools/report/kernel.h"

#include "tools/report/cursor.h"
#include "tools/report/text.h"

#include <ctype.h>
#include <elf.h>
#include <stdlib.h>

/* The kernel itself, with the name "", or a module. */
struct part {
	struct symbol_table symbols;
	bool is_sorted;
	uint64_t text, stext, etext;
	char name[];
};

struct kernel kernel_new(const char *root, struct pool *strings)
{
	return (struct kernel){ .root = root,
				.strings = strings,
				.parts = POOL_OF(struct part, name) };
}

void kernel_free(struct kernel *kernel)
{
	for (size_t i = 0; i < kernel->parts.count; i++)
		free(((struct part *)kernel->parts.items[i])->symbols.symbols);
	pool_free(&kernel->parts);
	free(kernel->kallsyms);
}

static FILE *open_below_root(const struct kernel *kernel, const char *path)
{
	return fopen(text_format(kernel->strings, "%s%s", kernel->root, path), "re");
}

static const char *without_brackets(const struct kernel *kernel, const char *module)
{
	return text_format(kernel->strings, "%.*s", (int)strlen(module) - 2, module + 1);
}

static const char *find_build_id(struct pool *strings, struct cursor notes)
{
	while (notes.left) {
		Elf32_Nhdr header;

		cursor_copy(&notes, &header, sizeof(header));

		const struct cursor name =
			cursor_take(&notes, (header.n_namesz + UINT64_C(3)) / 4 * 4);
		const struct cursor id =
			cursor_take(&notes, (header.n_descsz + UINT64_C(3)) / 4 * 4);

		if (!notes.failed && header.n_type == NT_GNU_BUILD_ID &&
		    name.left == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name.next, ELF_NOTE_GNU, name.left) == 0)
			return text_build_id(strings, (const unsigned char *)id.next,
					     header.n_descsz);
	}
	return NULL;
}

const char *kernel_build_id(const struct kernel *kernel, const char *module)
{
	FILE *const file = open_below_root(
		kernel,
		module ? text_format(kernel->strings, "/sys/module/%s/notes/.note.gnu.build-id",
				     without_brackets(kernel, module))
		       : "/sys/kernel/notes");
	char notes[4096];

	if (!file)
		return NULL;

	const size_t size = fread(notes, 1, sizeof(notes), file);

	fclose(file);
	return find_build_id(kernel->strings, (struct cursor){ .next = notes, .left = size });
}

/* "ADDRESS TYPE NAME", then "[MODULE]" if it is in one. */
static void read_symbol(struct kernel *kernel, char *line)
{
	static const char blanks[] = " \t\r";
	char *rest;
	const uint64_t address = strtoull(line, &line, 16);
	const char *const type = strtok_r(line, blanks, &rest);
	const char *const name = strtok_r(NULL, blanks, &rest);
	const char *module = strtok_r(NULL, blanks, &rest);

	if (!address || !type || !name || *name == '$')
		return;
	module = module ? module : "";

	struct part *const part = pool_intern(&kernel->parts, module, strlen(module) + 1);

	APPEND(part->symbols.symbols, part->symbols.count) = (struct symbol){
		.start = address,
		.end = UINT64_MAX,
		.name = strchr("tTwW", *type) ? name : NULL,
		.is_global = isupper((unsigned char)*type),
	};
	if (strcmp(name, "_text") == 0)
		part->text = address;
	else if (strcmp(name, "_stext") == 0)
		part->stext = address;
	else if (strcmp(name, "_etext") == 0)
		part->etext = address;
}

static void read_kallsyms(struct kernel *kernel)
{
	FILE *const file = open_below_root(kernel, "/proc/kallsyms");
	size_t capacity = 0;

	kernel->has_read = true;
	if (!file)
		return;
	if (getdelim(&kernel->kallsyms, &capacity, '\0', file) > 0)
		for (char *rest = kernel->kallsyms; rest;)
			read_symbol(kernel, strsep(&rest, "\n"));
	fclose(file);
}

static struct part *find_part(struct kernel *kernel, const char *module)
{
	const char *const name = module ? module : "";

	if (!kernel->has_read)
		read_kallsyms(kernel);
	return pool_find(&kernel->parts, name, strlen(name) + 1);
}

const struct symbol_table *kernel_symbols(struct kernel *kernel, const char *module)
{
	struct part *const part = find_part(kernel, module);

	if (!part)
		return NULL;
	if (!part->is_sorted) {
		/* A kernel's map may reach further, over code that was loaded later. */
		for (size_t i = 0; part->etext && i < part->symbols.count; i++)
			if (part->symbols.symbols[i].start >= part->etext)
				part->symbols.symbols[i].name = NULL;
		symbol_table_sort(&part->symbols);
		part->is_sorted = true;
	}
	return &part->symbols;
}

/* A line of /proc/modules starts with the name, and has one number in hexadecimal. */
static uint64_t module_address(const struct kernel *kernel, const char *name)
{
	FILE *const file = open_below_root(kernel, "/proc/modules");
	char *line = NULL;
	size_t capacity = 0;
	uint64_t address = 0;

	if (!file)
		return 0;
	while (!address && getline(&line, &capacity, file) > 0) {
		const char *const number = strstr(line, " 0x");

		if (number && strcspn(line, " ") == strlen(name) &&
		    strncmp(line, name, strlen(name)) == 0)
			address = strtoull(number, NULL, 16);
	}
	free(line);
	fclose(file);
	return address;
}

uint64_t kernel_address(struct kernel *kernel, const char *module, const char *symbol)
{
	if (module)
		return module_address(kernel, without_brackets(kernel, module));

	const struct part *const part = find_part(kernel, NULL);

	if (!part)
		return 0;
	return strcmp(symbol, "_text") == 0    ? part->text
	       : strcmp(symbol, "_stext") == 0 ? part->stext
					       : 0;
}
