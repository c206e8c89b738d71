/* SPDX-License-Identifier: MIT */
#include "tools/symbols/symbols.h"

#include "support/kallsyms.h"
#include "tools/common/cache.h"
#include "tools/perfdata/build_id.h"
#include "tools/perfdata/modules.h"

#include <stdlib.h>
#include <unistd.h>

/* If an address is still 0 after so many, all are hidden. */
enum { FIRST_LINES = 64 };

/* The kernel itself, with the name "", or a module. */
struct kernel_part {
	struct kernel_table table;
	bool is_finished;
	uint64_t text, stext, etext;
	char name[];
};

struct kernel kernel_new(const char *root, struct pool *strings)
{
	return (struct kernel){ .root = root,
				.strings = strings,
				.parts = POOL_OF(struct kernel_part, name) };
}

static void await_reader(struct kernel *kernel)
{
	if (kernel->has_reader)
		pthread_join(kernel->reader, NULL);
	kernel->has_reader = false;
}

void kernel_free(struct kernel *kernel)
{
	await_reader(kernel);
	POOL_FOR_EACH(struct kernel_part, part, &kernel->parts)
		kernel_table_free(&part->table);
	pool_free(&kernel->parts);
}

static const char *without_brackets(const struct kernel *kernel, const char *module)
{
	return text_format(kernel->strings, "%.*s", (int)strlen(module) - 2, module + 1);
}

const char *kernel_build_id(const struct kernel *kernel, const char *module)
{
	const struct build_id id =
		build_id_of_kernel(kernel->root, module ? without_brackets(kernel, module) : NULL);

	return build_id_text(kernel->strings, id.bytes, id.size);
}

static struct kernel_part *part_named(struct kernel *kernel, const char *module)
{
	return pool_intern(&kernel->parts, module ? module : "", module ? strlen(module) + 1 : 1);
}

static bool take_symbol(void *user, const struct kallsyms_entry *symbol)
{
	struct kernel *const kernel = user;
	const uint64_t address = symbol->address;
	struct kernel_part *const part =
		symbol->module ? part_named(kernel, symbol->module) : kernel->core;

	if (!address)
		return kernel->extent > KALLSYMS_START || kernel->hidden_count++ < FIRST_LINES;
	kernel->shows_addresses = true;
	if (kernel->extent > KALLSYMS_START && !part->is_finished && *symbol->name.start != '$')
		kernel_table_add(&part->table, symbol);
	if (*symbol->name.start == '_' && symbol->name.length <= strlen("_stext")) {
		if (span_equals(symbol->name, "_text"))
			part->text = address;
		else if (span_equals(symbol->name, "_stext"))
			part->stext = address;
		else if (span_equals(symbol->name, "_etext"))
			part->etext = address;
	}

	/* The kernel's own symbols come first, in the order of their addresses. */
	const uint64_t last =
		kernel->extent == KALLSYMS_START ? kernel->core->stext : kernel->core->etext;

	return kernel->extent == KALLSYMS_ALL || !last || address <= last;
}

static void *visit_kallsyms(void *user)
{
	struct kernel *const kernel = user;

	kallsyms_visit(kernel->root, take_symbol, kernel);
	return NULL;
}

static void read_kallsyms(struct kernel *kernel, enum kallsyms_extent extent)
{
	await_reader(kernel);
	if (kernel->extent >= extent)
		return;
	kernel->core = part_named(kernel, NULL);
	kernel->extent = extent;
	visit_kallsyms(kernel);
}

static void take_address(void *user, const struct loaded_module *module)
{
	struct loaded_module *const wanted = user;

	if (strcmp(module->name, wanted->name) == 0)
		wanted->start = module->start;
}

uint64_t kernel_address(struct kernel *kernel, const char *module, const char *symbol)
{
	if (module) {
		struct loaded_module wanted = { .name = without_brackets(kernel, module) };

		modules_visit(kernel->root, take_address, &wanted);
		return wanted.start;
	}
	read_kallsyms(kernel, KALLSYMS_START);
	if (strcmp(symbol, "_text") == 0)
		return kernel->core->text;
	return strcmp(symbol, "_stext") == 0 ? kernel->core->stext : 0;
}

bool kernel_shows_addresses(struct kernel *kernel)
{
	read_kallsyms(kernel, KALLSYMS_START);
	return kernel->shows_addresses;
}

/* NULL, or to be freed. Only the running kernel's build ids are sure to go with its symbols. */
static char *path_in_cache(const struct kernel *kernel, const char *module)
{
	const char *const id = *kernel->root ? NULL : kernel_build_id(kernel, module);

	return id ? cache_path(CACHE_KERNELS, id) : NULL;
}

void kernel_read_ahead(struct kernel *kernel, bool with_modules)
{
	char *const path = path_in_cache(kernel, NULL);

	if ((!path || access(path, R_OK) != 0) && kernel_shows_addresses(kernel) &&
	    kernel->extent == KALLSYMS_START) {
		kernel->extent = with_modules ? KALLSYMS_ALL : KALLSYMS_TEXT;
		kernel->has_reader =
			pthread_create(&kernel->reader, NULL, visit_kallsyms, kernel) == 0;
		if (!kernel->has_reader)
			kernel->extent = KALLSYMS_START;
	}
	free(path);
}

const struct kernel_table *kernel_symbols(struct kernel *kernel, const char *module)
{
	await_reader(kernel);

	struct kernel_part *const part = part_named(kernel, module);
	struct kernel_table *const table = &part->table;

	if (!part->is_finished) {
		const uint64_t anchor = kernel_address(kernel, module, "_stext");
		char *const path = anchor ? path_in_cache(kernel, module) : NULL;

		if (table->count || !path || !kernel_table_load(table, path, anchor)) {
			read_kallsyms(kernel, module ? KALLSYMS_ALL : KALLSYMS_TEXT);
			kernel_table_finish(table, part->etext);
			if (path && table->count)
				kernel_table_store(table, path, anchor);
		}
		part->is_finished = true;
		free(path);
	}
	return table->count ? table : NULL;
}
