/* SPDX-License-Identifier: MIT */
#include "tools/report/kallsyms.h"

#include "tools/perfdata/build_id.h"
#include "tools/perfdata/modules.h"
#include "tools/perfdata/printable.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The kernel itself, with the name "", or a module. */
struct kernel_part {
	struct symbol_table symbols;
	bool is_sorted;
	uint64_t text, stext, etext;
	char name[];
};

struct kernel kernel_new(const char *root, struct pool *strings)
{
	return (struct kernel){ .root = root,
				.strings = strings,
				.parts = POOL_OF(struct kernel_part, name) };
}

void kernel_free(struct kernel *kernel)
{
	for (size_t i = 0; i < kernel->parts.count; i++)
		free(((struct kernel_part *)kernel->parts.items[i])->symbols.symbols);
	pool_free(&kernel->parts);
	free(kernel->kallsyms);
}

static const char *without_brackets(const struct kernel *kernel, const char *module)
{
	return text_format(kernel->strings, "%.*s", (int)strlen(module) - 2, module + 1);
}

const char *kernel_build_id(const struct kernel *kernel, const char *module)
{
	const struct build_id id =
		build_id_of_kernel(kernel->root, module ? without_brackets(kernel, module) : NULL);

	return text_build_id(kernel->strings, id.bytes, id.size);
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

	struct kernel_part *const part = pool_intern(&kernel->parts, module, strlen(module) + 1);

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
	FILE *const file =
		fopen(text_format(kernel->strings, "%s/proc/kallsyms", kernel->root), "re");
	size_t capacity = 0;

	kernel->has_read = true;
	if (!file)
		return;
	if (getdelim(&kernel->kallsyms, &capacity, '\0', file) > 0)
		for (char *rest = kernel->kallsyms; rest;)
			read_symbol(kernel, strsep(&rest, "\n"));
	fclose(file);
}

static struct kernel_part *find_part(struct kernel *kernel, const char *module)
{
	const char *const name = module ? module : "";

	if (!kernel->has_read)
		read_kallsyms(kernel);
	return pool_find(&kernel->parts, name, strlen(name) + 1);
}

const struct symbol_table *kernel_symbols(struct kernel *kernel, const char *module)
{
	struct kernel_part *const part = find_part(kernel, module);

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

static void take_address(void *user, const struct loaded_module *module)
{
	struct loaded_module *const wanted = user;

	if (strcmp(module->name, wanted->name) == 0)
		wanted->start = module->start;
}

static uint64_t module_address(const struct kernel *kernel, const char *name)
{
	struct loaded_module wanted = { .name = name };

	modules_visit(kernel->root, take_address, &wanted);
	return wanted.start;
}

uint64_t kernel_address(struct kernel *kernel, const char *module, const char *symbol)
{
	if (module)
		return module_address(kernel, without_brackets(kernel, module));

	const struct kernel_part *const part = find_part(kernel, NULL);

	if (!part)
		return 0;
	return strcmp(symbol, "_text") == 0    ? part->text
	       : strcmp(symbol, "_stext") == 0 ? part->stext
					       : 0;
}
