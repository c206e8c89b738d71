/* SPDX-License-Identifier: MIT */
#include "tools/report/kallsyms.h"

#include "support/text.h"
#include "tools/perfdata/build_id.h"
#include "tools/perfdata/modules.h"
#include "tools/perfdata/printable.h"
#include "tools/report/kernel_cache.h"

#include <stdlib.h>
#include <string.h>

/* If an address is still 0 after so many, all are hidden. */
enum { FIRST_LINES = 64 };

/* The kernel itself, with the name "", or a module. */
struct kernel_part {
	struct symbol_table symbols;
	struct kernel_cache cache;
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
	for (size_t i = 0; i < kernel->parts.count; i++) {
		struct kernel_part *const part = kernel->parts.items[i];

		free(part->symbols.symbols);
		kernel_cache_free(&part->cache);
	}
	pool_free(&kernel->parts);
	arena_release(&kernel->names);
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

static struct kernel_part *part_named(struct kernel *kernel, const char *module)
{
	return pool_intern(&kernel->parts, module ? module : "", module ? strlen(module) + 1 : 1);
}

/* Ends the word, and steps past the blanks after it. */
static struct span take_word(char **text)
{
	char *end = *text;

	while (*end && !is_blank(*end))
		end++;

	const struct span word = { *text, (size_t)(end - *text) };

	for (*text = end; is_blank(**text);)
		*(*text)++ = '\0';
	return word;
}

/* strtoull() would take a third of the time that is not the kernel's. */
static uint64_t hex_value(struct span digits)
{
	uint64_t value = 0;

	for (size_t i = 0; i < digits.length; i++)
		value = value << 4 |
			(uint64_t)((digits.start[i] & 0xf) + (digits.start[i] > '9') * 9);
	return value;
}

/* "ADDRESS TYPE NAME", then "[MODULE]" if it is in one. Returns the address. */
static uint64_t read_symbol(struct kernel *kernel, struct kernel_part *core, char *line)
{
	const uint64_t address = hex_value(take_word(&line));
	const char type = *take_word(&line).start;
	const struct span name = take_word(&line), module = take_word(&line);

	if (!address || !name.length || *name.start == '$')
		return address;

	struct kernel_part *const part = module.length ? part_named(kernel, module.start) : core;
	const bool is_code = fold(type) == 't' || fold(type) == 'w';

	if (kernel->has_read_all && !part->is_sorted)
		APPEND(part->symbols.symbols, part->symbols.count) = (struct symbol){
			.start = address,
			.end = UINT64_MAX,
			.name = is_code ? cli_must(arena_strndup(&kernel->names, name.start,
								 name.length))
					: NULL,
			.is_global = fold(type) != type,
		};
	if (name.length > strlen("_stext"))
		return address;
	if (span_equals(name, "_text"))
		part->text = address;
	else if (span_equals(name, "_stext"))
		part->stext = address;
	else if (span_equals(name, "_etext"))
		part->etext = address;
	return address;
}

/* Unless all is wanted, it stops once it knows where the kernel's text starts. */
static void read_kallsyms(struct kernel *kernel, bool wants_all)
{
	if (kernel->has_read_all || (kernel->has_read_start && !wants_all))
		return;

	FILE *const file =
		fopen(text_format(kernel->strings, "%s/proc/kallsyms", kernel->root), "re");
	struct kernel_part *const core = part_named(kernel, NULL);
	char *line = NULL;
	size_t capacity = 0;

	kernel->has_read_start = true;
	kernel->has_read_all = wants_all;
	for (size_t count = 0; file && getline(&line, &capacity, file) > 0; count++) {
		const uint64_t address = read_symbol(kernel, core, line);

		kernel->shows_addresses |= address != 0;
		if (!wants_all &&
		    (address ? core->stext && address > core->stext : count > FIRST_LINES))
			break;
	}
	free(line);
	if (file)
		fclose(file);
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

	const struct kernel_part *const part = part_named(kernel, NULL);

	read_kallsyms(kernel, false);
	return strcmp(symbol, "_text") == 0    ? part->text
	       : strcmp(symbol, "_stext") == 0 ? part->stext
					       : 0;
}

static void sort_part(struct kernel_part *part)
{
	/* A kernel's map may reach further, over code that was loaded later. */
	for (size_t i = 0; part->etext && i < part->symbols.count; i++)
		if (part->symbols.symbols[i].start >= part->etext)
			part->symbols.symbols[i].name = NULL;
	symbol_table_sort(&part->symbols);
}

bool kernel_shows_addresses(struct kernel *kernel)
{
	read_kallsyms(kernel, false);
	return kernel->shows_addresses;
}

const struct symbol_table *kernel_symbols(struct kernel *kernel, const char *module,
					  const struct location *locations, uint64_t base)
{
	struct kernel_part *const part = part_named(kernel, module);
	/* Only the running kernel's build ids are sure to go with its symbols. */
	const char *const id = *kernel->root ? NULL : kernel_build_id(kernel, module);
	const uint64_t anchor = id ? kernel_address(kernel, module, "_stext") : 0;

	if (part->cache.bytes ||
	    (anchor && !kernel->has_read_all && kernel_cache_load(&part->cache, id))) {
		kernel_cache_pick(&part->cache, anchor, locations, base, &part->symbols);
		part->is_sorted = true;
		return &part->symbols;
	}
	if (!part->is_sorted) {
		read_kallsyms(kernel, true);
		sort_part(part);
		part->is_sorted = true;
		if (anchor && part->symbols.count)
			kernel_cache_store(id, anchor, &part->symbols);
	}
	return part->symbols.count ? &part->symbols : NULL;
}
